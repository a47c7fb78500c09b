#include "scheduler/obstacle.h"

#include "scheduler/pass.h"

namespace drover::scheduler {
namespace {

std::optional<TimePoint> protection_end(const World& world, const Line& line,
                                        const Option& option) {
  const Duration guaranteed = world.cluster().pools()[option.pool].min_run_time;
  if (guaranteed == 0ms || world.is_easy()) return std::nullopt;
  const Accounts& accounts = world.accounts();
  const Right own =
      accounts.right_to(line.traits.project, option.pool, option.amount, option.amount);
  TimePoint first = never;
  for (std::size_t project = 0; project < accounts.projects().size(); ++project) {
    for (const Ticket ticket : world.preemptible_of(project)) {
      const Holder& holder = world.holders()[ticket];
      const TimePoint end = holder.started + guaranteed;
      if (holder.pool != option.pool || end <= world.now() || end >= first) continue;
      if (project == line.traits.project
              ? holder.traits.priority < line.traits.priority
              : accounts.right_to(project, option.pool, holder.amount, {}) > own) {
        first = end;
      }
    }
  }
  return first == never ? std::nullopt : std::optional(first);
}

NotFree shortage_in(const World& world, const Line& line, const Option& option) {
  const Cluster& cluster = world.cluster();
  const Request& request = world.request_of(line);
  std::size_t nearest = 0;
  double nearness = -1;
  for (const std::size_t number : cluster.pools()[option.pool].hosts) {
    const Host& host = cluster.hosts()[number];
    const Need need = host.need_of(request);
    if (host.is_drained || !host.whole.fits(need)) continue;
    if (const double own = host.free.pods_fitting(need); own > nearness) {
      nearness = own;
      nearest = number;
    }
  }
  const Host& best = cluster.hosts()[nearest];
  const Room& free = best.free;
  const std::int64_t unnumbered = std::max<std::int64_t>(free.unnumbered_gpus, 0);
  NotFree shortage{
      .pool = cluster.pools()[option.pool].name,
      .free = {free.free_gpus(), std::max(Milli{free.cpus}, {}), std::max(Bytes{free.memory}, {})},
      .whole_gpus_free = unnumbered,
      .cards_with_room = unnumbered,
      .foreign_gpus = std::ssize(cluster.nodes()[nearest].gpus) - best.usable_cards,
      .has_most_pods = free.pods <= 0,
      .pods_fitting = cluster.pods_fitting(request, option.pool, Cluster::State::free),
      .protected_until = protection_end(world, line, option),
      .foreign = cluster.nodes()[nearest].foreign,
      .takes_one_pod = best.takes_one_pod || (best.mixes_roles && request.exclusive),
      .is_of_cluster = best.picks_gpus};
  for (const Card& card : free.cards) {
    shortage.cards_with_room += card.free >= card.part_for(request.gpus) ? 1 : 0;
    shortage.whole_gpus_free += card.free == card.size ? 1 : 0;
    shortage.largest_share_free =
        std::max(shortage.largest_share_free, Room{.cards = {card}}.free_gpus());
    shortage.most_gpu_memory_free = std::max(shortage.most_gpu_memory_free, Bytes{card.free});
  }
  return shortage;
}

void list_holders_in(const World& world, const Request& request, const Option& option,
                     const Obstacle& obstacle, std::vector<Ticket>& holders) {
  const auto* shortage = std::get_if<NotFree>(&obstacle);
  const bool lacks_only_gpus = request.gpus.cards > 0 && !request.exclusive &&
                               (shortage == nullptr || (shortage->free.cpus >= request.cpus &&
                                                        shortage->free.memory >= request.memory));
  for (const Ticket ticket : world.holders().numbers()) {
    const Holder& holder = world.holders()[ticket];
    if (holder.pool != option.pool || holder.hosts.empty()) continue;
    if (!lacks_only_gpus || holder.amount[of_gpus] > 0) holders.push_back(ticket);
  }
}

Obstacle obstacle_in(const World& world, const Reservations& reservations, const Line& line,
                     const Option& option, std::vector<Ticket>* holders) {
  const Cluster& cluster = world.cluster();
  const Request& request = world.request_of(line);
  const auto list_users_of = [&](const Charge& charge) {
    if (holders == nullptr) return;
    for (const Cap::Use& use : world.caps()[charge.cap].uses) holders->push_back(use.ticket);
  };
  if (const Charge* unmet = world.caps().first_unmet(option.charges)) {
    const Cap& cap = world.caps()[unmet->cap];
    list_users_of(*unmet);
    return Capped{cap.name, unmet->amount, cap.used, cap.capacity};
  }
  const auto behind = [&](const Reservation& ahead) {
    const bool leaves_time = ahead.start >= world.now() + 1s;
    return Behind{ahead.holder.job, leaves_time ? std::optional(ahead.start) : std::nullopt};
  };
  const Asker asker = asker_for(world, line, option);
  const bool is_free =
      cluster.pods_fitting(request, option.pool, Cluster::State::free) == request.pods;
  for (const Charge& charge : option.charges) {
    if (const Reservation* ahead = is_free ? reservations.against(charge, asker) : nullptr) {
      list_users_of(charge);
      return behind(*ahead);
    }
  }
  if (const Pool& pool = cluster.pools()[option.pool]; pool.is_shared) {
    return NotFree{.pool = pool.name, .pods_fitting = request.pods};  // Until the next pass.
  }
  Obstacle obstacle = shortage_in(world, line, option);
  for (const std::size_t host : cluster.pools()[option.pool].hosts) {
    if (!is_free) break;
    const Host& own = cluster.hosts()[host];
    const Reservation* ahead = reservations.on_host(host, asker);
    if (ahead == nullptr || !own.free.fits(own.need_of(request))) continue;
    obstacle = behind(*ahead);
    break;
  }
  if (holders != nullptr) list_holders_in(world, request, option, obstacle, *holders);
  return obstacle;
}

/// For a line that fits none of the nodes that take work.
Obstacle lack_of_nodes(const Cluster& cluster, const Line& line, const Request& request) {
  Drained drained;
  for (const Option& option : line.options) {
    const Pool& pool = cluster.pools()[option.pool];
    if (pool.is_unknown()) return NodesUnknown{pool.name};
    if (!cluster.may_hold(request, option.pool)) continue;
    for (const std::size_t number : pool.hosts) {
      const Node& node = cluster.nodes()[number];
      const Host& host = cluster.hosts()[number];
      if (node.outage.empty() || !host.whole.fits(host.need_of(request))) continue;
      if (drained.outages++ == 0) drained = {1, node.name, node.outage};
    }
  }
  return drained;
}

}  // namespace

std::optional<TooLarge> never_fits(const Cluster& cluster, const Request& request) {
  TooLarge verdict;
  Amount largest{};
  for (const std::size_t pool : cluster.pools_for(request)) {
    if (cluster.may_hold(request, pool)) return std::nullopt;
    verdict.has_nodes = true;
    const Host& first = cluster.hosts()[cluster.pools()[pool].hosts[0]];
    if (first.takes_one_pod || (first.mixes_roles && request.exclusive)) {
      verdict.nodes_fitting = std::max(verdict.nodes_fitting.value_or(0),
                                       cluster.pods_fitting(request, pool, Cluster::State::whole));
    }
    for (const std::size_t resource : every_resource) {
      largest[resource] = std::max(largest[resource], cluster.pools()[pool].largest_node[resource]);
    }
    for (const std::size_t host : cluster.pools()[pool].hosts) {
      for (const Gpu& gpu : cluster.nodes()[host].gpus) {
        verdict.largest_card = std::max(verdict.largest_card, gpu.memory);
      }
    }
  }
  verdict.largest = to_resources(largest);
  return verdict;
}

Obstacle obstacle_of(const World& world, const Reservations& reservations, std::int64_t job,
                     std::vector<Ticket>* holders) {
  if (const auto promise = world.promises().find(job); promise != world.promises().end()) {
    const std::vector<Ticket>& awaited = world.holders()[promise->second].awaited;
    if (holders != nullptr) *holders = awaited;
    return MakingRoom{std::ssize(awaited)};
  }
  const Line& line = world.backlog().lines()[world.backlog().find(job)->line];
  const Request& request = world.request_of(line);
  if (const auto verdict = never_fits(world.cluster(), request)) return *verdict;
  if (const Queue& queue = world.queues()[line.traits.queue]; !queue.is_open) {
    return Closed{queue.changes_at == never ? std::nullopt : std::optional(queue.changes_at)};
  }

  // Of the pools that could hold it, the first where only room is lacking, or else the first.
  const Option* chosen = nullptr;
  for (const Option& option : line.options) {
    if (world.cluster().pods_fitting(request, option.pool, Cluster::State::undrained) <
        request.pods)
      continue;
    const bool is_capped = world.caps().first_unmet(option.charges) != nullptr;
    if (chosen == nullptr || !is_capped) chosen = &option;
    if (!is_capped) break;
  }
  if (chosen == nullptr) return lack_of_nodes(world.cluster(), line, request);
  return obstacle_in(world, reservations, line, *chosen, holders);
}

}  // namespace drover::scheduler
