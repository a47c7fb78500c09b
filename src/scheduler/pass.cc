#include "scheduler/pass.h"

namespace drover::scheduler {
namespace {

/// A project has one firm reservation in a pool. One that is not firm may never come true, so it
/// leaves room for others.
constexpr int reservations_of_project = 3;

}  // namespace

Asker asker_for(const World& world, const Line& line, const Option& option) {
  const std::size_t project = line.traits.project;
  return {line.ready.empty() ? 0 : line.ready.begin()->second, project,
          !world.is_easy() && world.accounts().right_to(project, option.pool, option.amount,
                                                        option.amount) == Right::deserved,
          world.end_of(line.traits, world.now())};
}

Pass::Pass(World& world, Reservations& reservations, std::set<std::int64_t>& evicted, Pace& pace,
           Decisions& decisions)
    : world_(world),
      reservations_(reservations),
      evicted_(evicted),
      pace_(pace),
      scope_(pace.begin_pass(world.backlog())),
      decisions_(decisions),
      placer_(world, reservations),
      preemption_(world, reservations, placer_, !scope_.is_whole()),
      reservations_left_(world.cluster().pools().size(),
                         world.is_easy() ? 1 : scope_.reservations) {
  progress_.assign(world.accounts().projects().size(),
                   {false, Few<int, 2>(reservations_left_.size(), reservations_of_project)});
}

bool Pass::run() {
  if (!world_.is_easy()) world_.divide_shares();
  Turns turns(world_, scope_);
  bool has_served = false;
  while (const Entry* entry = turns.current()) {
    const std::int64_t job = entry->job;
    if (const auto refusal = visit(entry->line, turns.is_deep())) {
      turns.refused(evicted_.contains(job) ? Refusal::alone : *refusal);
    } else {
      turns.served();
      has_served = true;
    }
  }
  // What is served leaves its user's order, so a line may have slipped between two stretches.
  pace_.end_pass(!is_spent() && (scope_.is_whole() || !has_served));
  return conclude();
}

bool Pass::conclude() {
  const auto taken_back = std::erase_if(starts_, [&](const Start& start) {
    if (world_.holders()[start.ticket].stage == Holder::Stage::running) return false;
    world_.withdraw(start.ticket);
    return true;
  });
  for (Start& start : starts_) {
    world_.confirm(start.ticket);
    decisions_.starts.push_back(std::move(start));
  }
  return taken_back > 0;
}

std::optional<Refusal> Pass::visit(std::size_t line, bool is_deep) {
  const Line& own = world_.backlog().lines()[line];
  if (!world_.queues()[own.traits.queue].is_open) return Refusal::with_larger;

  bool is_held_up = false;  // By a reservation, which something shorter might get past.
  Choices lacking_room;
  Choices lacking_anything;
  for (const Option& option : own.options) {
    const Asker asker = asker_for(world_, own, option);
    if (const Charge* unmet = world_.caps().first_unmet(option.charges)) {
      const Cap& cap = world_.caps()[unmet->cap];
      const bool may_be_freed = unmet->amount <= cap.capacity;
      if (may_be_freed) lacking_anything.emplace_back(&option, asker);
    } else if (std::ranges::any_of(option.charges, [&](const Charge& charge) {
                 return reservations_.against(charge, asker) != nullptr;
               })) {
      is_held_up = true;
    } else if (std::optional<Plan> plan = find_room(own, option, asker)) {
      const Ticket ticket = admit(line, option, asker, std::move(*plan));
      starts_.push_back({asker.job, ticket, world_.holders()[ticket].pods});
      return std::nullopt;
    } else {
      if (!placer_.is_known_to_fail(own.shape, option.pool, {.end = TimePoint::min()})) {
        is_held_up = true;
        reservations_.note_held_up(world_, asker);
      }
      lacking_room.emplace_back(&option, asker);
      lacking_anything.emplace_back(&option, asker);
    }
  }
  const std::int64_t job = own.ready.begin()->second;
  if (!is_spent() && !pace_.was_searched_in_vain(job)) {
    const std::int64_t effort_before = preemption_.effort();
    for (const auto& [option, asker] : lacking_anything) {
      if ((!is_deep || asker.is_deserved) && preempt(line, *option, asker)) return std::nullopt;
    }
    if (preemption_.effort() > effort_before) pace_.note_vain_search(job);
  }
  for (const auto& [option, asker] : lacking_anything) {
    if (const Charge* unmet = world_.caps().first_unmet(option->charges)) {
      reservations_.keep_cap(world_, world_.request_of(own), option->pool, *unmet, asker);
    }
  }
  if (!lacking_room.empty()) reserve(own, std::move(lacking_room));
  return is_held_up ? Refusal::with_larger_and_longer : Refusal::with_larger;
}

std::optional<Plan> Pass::find_room(const Line& line, const Option& option, const Asker& asker) {
  if (world_.cluster().pools()[option.pool].is_shared) return Plan{};
  std::vector<Slot> slots = placer_.place(line, option.pool, asker);
  if (slots.empty()) return std::nullopt;
  return Plan{std::move(slots)};
}

bool Pass::preempt(std::size_t line, const Option& option, const Asker& asker) {
  if (world_.is_easy() || evicted_.contains(asker.job)) return false;
  // Only non-preemptible work counts against a quota, so no eviction makes room in one.
  const bool is_over_quota = std::ranges::any_of(option.charges, [&](const Charge& charge) {
    const Cap& cap = world_.caps()[charge.cap];
    return cap.name.kind == CapName::Kind::quota && charge.amount > cap.free();
  });
  if (is_over_quota) return false;
  std::optional<Plan> plan = preemption_.plan(world_.backlog().lines()[line], option, asker);
  if (!plan) return false;
  for (const Ticket ticket : plan->awaited) {
    const Holder& victim = world_.holders()[ticket];
    if (victim.evicted_for == Holder::whoever_claims) world_.mark_leaving(ticket, asker.job);
    if (victim.stage != Holder::Stage::running) continue;
    const bool is_own = victim.traits.project == asker.project;
    const auto cause = is_own ? Eviction::Cause::priority : Eviction::Cause::reclaim;
    if (!victim.is_tentative)
      decisions_.evictions.push_back({victim.job, ticket, cause, asker.job});
    evicted_.insert(victim.job);
    world_.mark_leaving(ticket, asker.job);
  }
  admit(line, option, asker, std::move(*plan));
  return true;
}

/// The line, and so the option, may be gone afterwards.
Ticket Pass::admit(std::size_t line, const Option& option, const Asker& asker, Plan plan) {
  reservations_.count(asker, plan.slots, option.charges);
  if (!progress_[asker.project].has_waited) world_.note_served(asker.project);
  return world_.admit(line, option.pool, plan.slots, std::move(plan.awaited));
}

void Pass::reserve(const Line& line, Choices choices) {
  Progress& progress = progress_[line.traits.project];
  const auto has_none_left = [&](const Choices::value_type& choice) {
    const std::size_t pool = choice.first->pool;
    return reservations_left_[pool] == 0 || progress.reservations_left[pool] == 0;
  };
  choices.erase(std::remove_if(choices.begin(), choices.end(), has_none_left), choices.end());
  if (choices.empty()) {
    progress.has_waited = true;
  } else if (const auto pool = reservations_.keep_room(world_, line, choices)) {
    progress.has_waited = true;
    --reservations_left_[*pool];
    int& left = progress.reservations_left[*pool];
    left = reservations_.last().is_firm ? 0 : left - 1;
  }
}

}  // namespace drover::scheduler
