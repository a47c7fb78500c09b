// How the World counts what holds resources.

#include "scheduler/order.h"
#include "scheduler/world.h"

namespace drover::scheduler {
namespace {

using Stage = Holder::Stage;

/// A run that has not left by then, as on a lost node, is no longer counted on to leave.
constexpr Duration longest_farewell = 15min;

}  // namespace

Ticket World::occupy(const Job& job, std::vector<Placement> pods, TimePoint started) {
  const Traits traits = traits_of(job);
  const Ticket ticket =
      holders_.add({.job = job.id,
                    .traits = traits,
                    .licenses = job.request.licenses,
                    .pods = std::move(pods),
                    .is_exclusive = job.request.exclusive,
                    .started = started,
                    .saved = started,
                    .unmetered_since = std::max(started, users_[traits.user].remembered_at)});
  attach(ticket);
  return ticket;
}

Ticket World::admit(std::size_t line, std::size_t pool, const std::vector<Slot>& slots,
                    std::vector<Ticket> awaited) {
  const Line& own = backlog_.lines()[line];
  const Request& request = request_of(own);
  const std::int64_t job = own.ready.begin()->second;
  Holder holder{.job = job,
                .traits = own.traits,
                .licenses = request.licenses,
                .is_exclusive = request.exclusive,
                .stage = awaited.empty() ? Stage::running : Stage::promised,
                .started = now_,
                .saved = now_,
                .patience_ends = awaited.empty() ? never : now_ + longest_farewell,
                .awaited = std::move(awaited),
                .unmetered_since = now_};
  holder.is_tentative = holder.stage == Stage::running;
  if (cluster_.pools()[pool].is_shared) {
    holder.pods = cluster_.placements_without_nodes(request, pool);
  }
  for (const Slot& slot : slots) holder.pods.push_back(cluster_.placement_of(slot, request));
  const Ticket ticket = holders_.add(std::move(holder));
  if (holders_[ticket].stage == Stage::promised) promises_.emplace(job, ticket);
  attach(ticket);
  Holder& admitted = holders_[ticket];
  const Amount& share = accounts_.projects()[own.traits.project].accounts[pool].share;
  admitted.is_overdue_and_large = now_ - own.ready.begin()->first > longest_stall &&
                                  std::ranges::any_of(every_resource, [&](std::size_t of) {
                                    return admitted.amount[of] > share[of];
                                  });
  backlog_.set_next(job, false);
  set_runs(job, backlog_.find(job)->runs - 1);
  return ticket;
}

void World::confirm(Ticket ticket) {
  holders_[ticket].is_tentative = false;
  forget_if_done(holders_[ticket].job);
}

void World::keep_promise(Ticket ticket) {
  Holder& holder = holders_[ticket];
  detach(ticket);
  std::erase_if(promises_, [&](const auto& promise) { return promise.second == ticket; });
  holder.stage = Stage::running;
  holder.started = holder.saved = holder.unmetered_since = now_;
  holder.patience_ends = never;
  attach(ticket);
  forget_if_done(holder.job);
}

void World::withdraw(Ticket ticket) {
  const std::int64_t job = holders_[ticket].job;
  std::erase_if(promises_, [&](const auto& promise) { return promise.second == ticket; });
  remove(ticket);
  set_runs(job, backlog_.find(job)->runs + 1);
}

void World::mark_leaving(Ticket ticket, std::optional<std::int64_t> evicted_for) {
  Holder& holder = holders_[ticket];
  detach(ticket);
  holder.stage = Stage::leaving;
  holder.evicted_for = evicted_for;
  holder.patience_ends = now_ + longest_farewell;
  attach(ticket);
}

void World::mark_checkpoint(Ticket ticket, TimePoint at) {
  Holder& holder = holders_[ticket];
  holder.saved = std::max(holder.saved, std::min(at, now_));
}

void World::reseat(Ticket ticket, std::vector<Placement> pods, TimePoint started) {
  Holder& holder = holders_[ticket];
  detach(ticket);
  holder.pods = std::move(pods);
  holder.saved = holder.saved == holder.started ? started : std::max(holder.saved, started);
  holder.started = started;
  attach(ticket);
}

void World::release(Ticket ticket, std::optional<Duration> finished_after) {
  const Traits traits = holders_[ticket].traits;
  remove(ticket);
  users_.note_change(traits.user);
  if (finished_after) users_[traits.user].learn({*finished_after, traits.limit});
}

TimePoint World::expected_end(const Holder& holder) const {
  const auto length =
      users_[holder.traits.user].expected_length(holder.traits.limit, now_ - holder.started);
  return std::max(now_, std::min(holder.end, length ? holder.started + *length : never));
}

void World::remove(Ticket ticket) {
  detach(ticket);
  holders_.remove(ticket);
  for (const auto& [job, promise] : promises_) std::erase(holders_[promise].awaited, ticket);
}

void World::attach(Ticket ticket) {
  Holder& holder = holders_[ticket];
  const Traits& traits = holder.traits;
  holder.end = end_of(traits, holder.started);
  if (holder.stage == Stage::leaving) holder.end = std::min(holder.end, now_);
  holder.pool.reset();
  holder.hosts.clear();
  holder.amount = {};
  for (const Placement& pod : holder.pods) {
    add_to(holder.amount, to_amount(pod.resources));
    for (Slot& slot : cluster_.slots_of(pod)) {
      if (slot.pods > 0) holder.pool = cluster_.find_pool(cluster_.nodes()[slot.host].pool);
      if (std::ranges::count(holder.hosts, slot.host) == 0) holder.hosts.push_back(slot.host);
      // It stays alone there when others' pods have left more than it was given.
      if (const Host& host = cluster_.hosts()[slot.host]; holder.is_exclusive && host.mixes_roles) {
        slot.cpus = std::max(slot.cpus, host.usable.cpus);
      }
      cluster_.add({holder.end, ticket, std::move(slot)});
    }
  }
  if (!holder.pool && !holder.pods.empty()) {
    const auto named = cluster_.find_pool(holder.pods[0].pool);
    if (named && cluster_.pools()[*named].is_remote()) holder.pool = named;
  }
  holder.size = cluster_.size_of(holder.amount);
  holder.charges = charges_for(traits, holder.pool, holder.amount, holder.licenses);
  caps_.take(holder.charges, ticket, holder.end);
  meter(holder, 1);
  if (holder.stage == Stage::leaving) {
    leaving_.insert(ticket);
  } else if (holder.pool) {
    accounts_.use(traits.project, *holder.pool, holder.amount, traits.preemptible, 1);
  }
  if (holder.stage == Stage::running && traits.preemptible) {
    std::vector<Ticket>& own = preemptible_[traits.project];
    const auto priority_of = [&](Ticket other) { return holders_[other].traits.priority; };
    own.insert(std::ranges::upper_bound(own, traits.priority, {}, priority_of), ticket);
  }
}

void World::detach(Ticket ticket) {
  Holder& holder = holders_[ticket];
  const Traits& traits = holder.traits;
  for (const std::size_t host : holder.hosts) cluster_.remove(host, ticket);
  caps_.give_back(holder.charges, ticket);
  meter(holder, -1);
  if (holder.stage == Stage::leaving) {
    leaving_.erase(ticket);
  } else if (holder.pool) {
    accounts_.use(traits.project, *holder.pool, holder.amount, traits.preemptible, -1);
  }
  if (traits.preemptible) std::erase(preemptible_[traits.project], ticket);
}

void World::meter(Holder& holder, int sign) {
  if (holder.stage == Stage::promised || holder.size == 0) return;
  const TimePoint since = sign > 0 ? holder.unmetered_since : now_;
  users_[holder.traits.user].recent.hold(sign * holder.size, since, fading());
  accounts_.project(holder.traits.project).recent.hold(sign * holder.size, since, fading());
  holder.unmetered_since = now_;
}

}  // namespace drover::scheduler
