// How the World takes in its configuration and what waits. What holds resources is in
// world_holders.cc.

#include "scheduler/world.h"

#include <utility>

#include "scheduler/order.h"

namespace drover::scheduler {

void World::configure(const Config& config, const Organization& organization) {
  config_ = config;
  organization_ = organization;
  queues_.configure(config.queues, now_);
  rebuild(cluster_.nodes(), Extent::everything);
}

void World::set_nodes(std::vector<Node> nodes) {
  rebuild(std::move(nodes), Extent::room);
}

void World::refresh_nodes(std::vector<Node> nodes) {
  const std::vector<Ticket> tickets = holders_.numbers();
  for (const Ticket ticket : tickets) detach(ticket);
  const Cluster earlier =
      std::exchange(cluster_, Cluster(std::move(nodes), config_.pools, organization_.drains));
  cluster_.date_foreign_work(earlier, now_);
  for (const Ticket ticket : tickets) attach(ticket);
  for (const auto& [job, ticket] : std::multimap(promises_)) {
    if (is_spoilt(ticket, earlier)) withdraw(ticket);
  }
}

/// Whether an outage or more foreign work has taken any of its room.
bool World::is_spoilt(Ticket promise, const Cluster& earlier) const {
  const Holder& holder = holders_[promise];
  return std::ranges::any_of(holder.hosts, [&](std::size_t number) {
    const Host& host = cluster_.hosts()[number];
    if (host.is_drained) return true;
    if (cluster_.nodes()[number].foreign.fits_in(earlier.nodes()[number].foreign)) return false;
    Room room = host.free;
    for (const Stay& stay : host.stays) {
      if (std::ranges::count(holder.awaited, stay.ticket) > 0) room.give_back(stay.slot);
    }
    return std::ranges::any_of(host.stays, [&](const Stay& stay) {
      if (stay.ticket != promise) return false;
      Room before = room;
      before.give_back(stay.slot);
      return !before.holds(stay.slot);
    });
  });
}

bool World::follow_clock() {
  if (!queues_.follow(now_)) return false;
  rebuild(cluster_.nodes(), Extent::everything);
  return true;
}

void World::rebuild(std::vector<Node> nodes, Extent extent) {
  while (!promises_.empty()) withdraw(promises_.begin()->second);
  const std::vector<Ticket> tickets = holders_.numbers();
  for (const Ticket ticket : tickets) detach(ticket);

  Cluster cluster(std::move(nodes), config_.pools, organization_.drains);
  const bool has_same_kinds =
      std::ranges::equal(cluster.pools(), cluster_.pools(), std::equal_to<PoolKind>());
  cluster_ = std::move(cluster);
  if (extent == Extent::everything || !has_same_kinds) {
    caps_ = {};
    accounts_.configure(organization_, cluster_);
    preemptible_.resize(accounts_.projects().size());
    for (const std::size_t number : backlog_.lines().numbers()) {
      Line& line = backlog_.lines()[number];
      set_options(line);
      count_want(line, line.runs);
    }
  }
  for (const Ticket ticket : tickets) attach(ticket);
}

void World::remember(const Habit& habit) {
  users_.remember(habit);
  Meter& project = accounts_.project(accounts_.find_project(habit.project)).recent;
  project = {project.read(fading()) + Meter{habit.recent_use, habit.at}.read(fading()), now_,
             project.held};
  preemptible_.resize(accounts_.projects().size());
}

Traits World::traits_of(const Job& job) {
  const std::size_t project = accounts_.find_project(job.project);
  preemptible_.resize(accounts_.projects().size());
  return {project,
          users_.find(job.project, job.user),
          queues_.find(job.queue),
          job.priority,
          job.preemptible,
          job.time_limit};
}

Charges World::charges_for(const Traits& traits, std::optional<std::size_t> pool,
                           const Amount& amount, const Licenses& licenses) {
  using Kind = CapName::Kind;
  Charges charges;
  const Queue& queue = queues_[traits.queue];
  const std::string& user = users_[traits.user].name;
  if (queue.runs_per_user) {
    charges.push_back({caps_.find({Kind::user_runs, user, queue.name}, *queue.runs_per_user), 1});
  }
  if (queue.gpus_per_user && amount[of_gpus] > 0) {
    charges.push_back({caps_.find({Kind::user_gpus, user, queue.name}, queue.gpus_per_user->count),
                       amount[of_gpus]});
  }
  if (pool)
    accounts_.add_charges(traits.project, *pool, amount, traits.preemptible, caps_, charges);
  for (const auto& [name, count] : licenses) {
    const auto owned = config_.licenses.find(name);
    charges.push_back(
        {caps_.find({Kind::license, name}, owned == config_.licenses.end() ? 0 : owned->second),
         count});
  }
  return charges;
}

void World::set_options(Line& line) {
  const Request& request = request_of(line);
  line.options.clear();
  for (const std::size_t pool : cluster_.pools_for(request)) {
    const Amount amount = cluster_.pools()[pool].amount_for(request);
    line.options.push_back(
        {pool, amount, charges_for(line.traits, pool, amount, request.licenses)});
  }
}

Duration World::patience_for(const Line& line) const {
  if (is_easy() || line.options.empty()) return {};
  return patience_of(users_[line.traits.user], cluster_.size_of(line.options[0].amount),
                     line.traits.limit);
}

void World::count_want(const Line& line, std::int64_t runs) {
  if (!queues_[line.traits.queue].is_open) return;
  for (const Option& option : line.options) {
    const bool could_ever_start = std::ranges::all_of(option.charges, [&](const Charge& charge) {
      return charge.amount <= caps_[charge.cap].capacity;
    });
    if (!could_ever_start) continue;
    accounts_.want(line.traits.project, option.pool, option.amount, line.traits.preemptible, runs);
  }
}

void World::set_runs(std::int64_t job, std::int64_t runs) {
  const Waiting& waiting = *backlog_.find(job);
  count_want(backlog_.lines()[waiting.line], runs - waiting.runs);
  backlog_.set_runs(job, runs);
}

void World::forget_if_done(std::int64_t job) {
  const Waiting* waiting = backlog_.find(job);
  if (waiting != nullptr && waiting->runs == 0 && !promises_.contains(job)) backlog_.remove(job);
}

void World::withdraw_promises_to(std::int64_t job, std::int64_t kept) {
  for (auto count = static_cast<std::int64_t>(promises_.count(job)); count > kept; --count) {
    withdraw(std::prev(promises_.upper_bound(job))->second);
  }
}

bool World::set_demand(const Job& job, std::int64_t count) {
  const Waiting* waiting = backlog_.find(job.id);
  if (waiting == nullptr && count <= 0) return false;
  const Traits traits = traits_of(job);
  if (waiting != nullptr) {
    const Line& line = backlog_.lines()[waiting->line];
    if (count > 0 && line.traits == traits && waiting->since == job.since &&
        request_of(line) == job.request) {
      const std::int64_t before =
          waiting->runs + static_cast<std::int64_t>(promises_.count(job.id));
      withdraw_promises_to(job.id, count);
      set_runs(job.id, count - static_cast<std::int64_t>(promises_.count(job.id)));
      return count != before;
    }
    withdraw_promises_to(job.id, 0);
    set_runs(job.id, 0);
    backlog_.remove(job.id);
    if (count <= 0) return true;
  }
  Line& line = backlog_.lines()[backlog_.add(job.id, traits, job.request, job.since).line];
  if (line.members == 1) set_options(line);
  backlog_.set_patience(job.id, patience_for(line));
  set_runs(job.id, count);
  return true;
}

}  // namespace drover::scheduler
