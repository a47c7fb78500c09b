#include "scheduler/cluster.h"

#include <algorithm>
#include <cmath>

#include "model/partitions.h"
#include "scheduler/layout.h"

namespace drover::scheduler {
namespace {

/// More than any cluster has, yet safe to add up.
constexpr std::int64_t vast = INT64_MAX / 4;

/// Rounded down, so that parts that fit one card together count for no more than one GPU.
std::int64_t thousandths(std::int64_t part, std::int64_t card) {
  return static_cast<std::int64_t>(std::clamp<__int128>(__int128{part} * 1000 / card, 1, 1000));
}

/// Foreign work that has been on a node for longer is no longer waited for by a reservation.
constexpr Duration longest_visit = 1h;

std::int64_t cards_for(Milli gpus) {
  return (gpus.count + 999) / 1000;
}

Host host_of(const Node& node, const Resources& foreign) {
  Host host{.takes_one_pod = node.takes_one_pod,
            .picks_gpus = node.picks_gpus,
            .mixes_roles = node.mixes_roles && node.picks_gpus};
  host.usable = host.whole = {node.cpus.count, node.memory.count, std::min(node.most_pods, vast)};
  host.usable.cpus -= std::min(foreign.cpus, node.cpus).count;
  host.usable.memory -= std::min(foreign.memory, node.memory).count;
  std::int64_t foreign_cards = cards_for(foreign.gpus);
  for (const Gpu& gpu : node.gpus) {
    const bool is_usable = !gpu.foreign_process && --foreign_cards < 0;
    host.usable_cards += is_usable ? 1 : 0;
    if (node.picks_gpus) continue;
    const std::int64_t size = std::max(gpu.memory.count, Card::unknown_size);
    host.whole.cards.push_back({size, size});
    host.usable.cards.push_back({size, is_usable ? size : 0});
  }
  if (node.picks_gpus) {
    host.whole.unnumbered_gpus = std::ssize(node.gpus);
    host.usable.unnumbered_gpus = host.usable_cards;
  }
  host.free = host.usable;
  return host;
}

}  // namespace

Amount PoolKind::amount_for(const Request& request) const {
  if (!request.roles.empty()) {
    Amount sum{};
    for (std::size_t role = 0; role < request.roles.size(); ++role) {
      add_to(sum, amount_for(request.of_role(role)));
      for (std::int64_t& part : sum) part = std::min(part, vast);
    }
    return sum;
  }
  const GpuSlice& gpus = request.gpus;
  const bool is_by_memory = gpus.memory > Bytes{} && smallest_card > Bytes{};
  const std::int64_t share =
      is_by_memory ? thousandths(gpus.memory.count, smallest_card.count) : gpus.share.count;
  Amount amount{gpus.cards * share, request.cpus.count, request.memory.count};
  for (const std::size_t resource : every_resource) {
    if (request.exclusive) amount[resource] = std::max(amount[resource], largest_node[resource]);
    amount[resource] = std::min(amount[resource], vast / request.pods) * request.pods;
  }
  return amount;
}

Cluster::Cluster(std::vector<Node> nodes, const std::vector<PoolConfig>& pools,
                 const std::vector<Drain>& drains)
    : nodes_(std::move(nodes)) {
  for (const PoolConfig& configured : pools) {
    Pool pool{{.name = configured.name}};
    pool.strategies = configured.placement;
    pool.min_run_time = configured.min_run_time;
    pool.is_shared = configured.is_shared();
    pool.is_of_cluster = drover::is_remote(configured);
    if (pool.is_remote() || std::ranges::find(nodes_, pool.name, &Node::pool) != nodes_.end()) {
      pools_.push_back(std::move(pool));
    }
  }
  hosts_.reserve(nodes_.size());
  for (const Node& node : nodes_) {
    add_host(node, std::ranges::count(drains, node.name, &Drain::node) > 0);
  }
}

void Cluster::add_host(const Node& node, bool is_drained) {
  if (!find_pool(node.pool)) pools_.push_back({{.name = node.pool}});
  Pool& pool = pools_[*find_pool(node.pool)];
  pool.hosts.push_back(hosts_.size());
  if (!pool.is_shared) by_name_.emplace(node.name, hosts_.size());

  // In a shared pool, what is foreign includes Drover's own work.
  Host& host = hosts_.emplace_back(host_of(node, pool.is_shared ? Resources{} : node.foreign));
  host.is_drained = (is_drained && !pool.is_shared) || !node.outage.empty();
  for (const Gpu& gpu : node.gpus) {
    if (gpu.memory > Bytes{} && (pool.smallest_card == Bytes{} || gpu.memory < pool.smallest_card))
      pool.smallest_card = gpu.memory;
  }

  const Amount all = to_amount(node.capacity());
  const Amount usable{whole(host.usable_cards).count, host.usable.cpus, host.usable.memory};
  for (const std::size_t resource : every_resource) {
    pool.largest_node[resource] = std::max(pool.largest_node[resource], all[resource]);
    total_[resource] = std::min(total_[resource] + all[resource], vast);
    if (host.is_drained) continue;
    pool.capacity[resource] = std::min(pool.capacity[resource] + usable[resource], vast);
  }
}

bool Cluster::has_hardware_of(const std::vector<Node>& nodes) const {
  return std::ranges::equal(nodes, nodes_, [](Node theirs, const Node& own) {
    theirs.state = own.state;
    theirs.outage = own.outage;
    theirs.foreign = own.foreign;
    if (own.mixes_roles) theirs.most_pods = own.most_pods;  // Others' pods come and go.
    return theirs == own;
  });
}

void Cluster::date_foreign_work(const Cluster& earlier, TimePoint now) {
  for (std::size_t i = 0; i < hosts_.size(); ++i) {
    if (nodes_[i].foreign == Resources{}) continue;
    const bool is_new = earlier.nodes_[i].foreign == Resources{};
    hosts_[i].foreign_settles_at =
        is_new ? now + longest_visit : earlier.hosts_[i].foreign_settles_at;
    settlings_.insert(hosts_[i].foreign_settles_at);
  }
}

TimePoint Cluster::next_settling(TimePoint now) const {
  const auto next = settlings_.upper_bound(now);
  return next == settlings_.end() ? never : *next;
}

bool Cluster::is_remote(std::string_view pool) const {
  const auto number = find_pool(pool);
  return number && pools_[*number].is_remote();
}

std::optional<std::size_t> Cluster::find_pool(std::string_view name) const {
  const auto found = std::ranges::find(pools_, name, &Pool::name);
  if (found == pools_.end()) return std::nullopt;
  return static_cast<std::size_t>(found - pools_.begin());
}

Few<std::size_t, 2> Cluster::pools_for(const Request& request) const {
  Few<std::size_t, 2> found;
  for (std::size_t pool = 0; request.pools.empty() && pool < pools_.size(); ++pool) {
    if (!pools_[pool].is_of_cluster) found.push_back(pool);
  }
  for (const std::string& name : request.pools) {
    if (const auto pool = find_pool(name)) found.push_back(*pool);
  }
  return found;
}

std::int64_t Cluster::pods_fitting(const Request& request, std::size_t pool, State state) const {
  if (pools_[pool].is_shared) return request.pods;
  double pods = 0;
  std::vector<Opening> openings;
  for (const std::size_t number : pools_[pool].hosts) {
    const Host& host = hosts_[number];
    if (host.is_drained && state != State::whole) continue;
    const Need need = host.need_of(request);
    const Room& room = state == State::free     ? host.free
                       : state == State::usable ? host.usable
                                                : host.whole;
    if (!request.roles.empty()) {
      openings.push_back({number, room});
      continue;
    }
    if (room.fits(need)) pods += host.takes_one_pod ? 1 : std::floor(room.pods_fitting(need));
    if (pods >= static_cast<double>(request.pods)) return request.pods;
  }
  if (!openings.empty()) return std::ssize(lay_out(*this, request, pool, std::move(openings)));
  return static_cast<std::int64_t>(pods);
}

bool Cluster::may_hold(const Request& request, std::size_t pool) const {
  return pools_[pool].is_unknown() || pods_fitting(request, pool, State::whole) == request.pods;
}

double Cluster::size_of(const Amount& amount) const {
  const auto part = [&](std::size_t resource) {
    if (total_[resource] == 0) return 0.0;
    return static_cast<double>(amount[resource]) / static_cast<double>(total_[resource]);
  };
  return std::min(amount[of_gpus] > 0 ? part(of_gpus) : std::max(part(of_cpus), part(of_memory)),
                  1.0);
}

Placement Cluster::placement_of(const Slot& slot, const Request& request) const {
  const Node& node = nodes_[slot.host];
  const GpuSlice slice = hosts_[slot.host].need_of(request).gpus;
  Placement placement{node.pool,
                      node.name,
                      {whole(slot.unnumbered_gpus), {slot.cpus}, {slot.memory}},
                      {},
                      slice.memory};
  for (const Slot::Part& part : slot.parts) {
    const Gpu& gpu = node.gpus[part.card];
    placement.gpus.push_back(gpu.index);
    placement.resources.gpus.count +=
        slice.memory > Bytes{} ? thousandths(part.amount, gpu.memory.count) : slice.share.count;
  }
  return placement;
}

std::vector<Placement> Cluster::placements_without_nodes(const Request& request,
                                                         std::size_t pool) const {
  if (!request.roles.empty()) {
    std::vector<Placement> all;
    for (std::size_t role = 0; role < request.roles.size(); ++role) {
      const std::vector<Placement> own = placements_without_nodes(request.of_role(role), pool);
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }
  Request one = request;
  one.pods = 1;
  const Placement pod{pools_[pool].name, "", to_resources(pools_[pool].amount_for(one))};
  std::vector<Placement> pods(static_cast<std::size_t>(request.pods), pod);
  return pods;
}

Few<Slot, 1> Cluster::slots_of(const Placement& placement) const {
  const std::int64_t count = std::ssize(placement.gpus);
  Few<Slot, 1> slots;
  std::size_t own = 0;
  for (auto [entry, end] = by_name_.equal_range(placement.node); entry != end; ++entry) {
    const Node& node = nodes_[entry->second];
    if (node.pool == placement.pool) {
      own = slots.size();
    } else if (is_remote(node.pool) || is_remote(placement.pool)) {
      continue;
    }
    Slot& slot = slots.emplace_back(Slot{.host = entry->second, .pods = 0});
    for (std::size_t i = 0; !node.picks_gpus && i < node.gpus.size(); ++i) {
      if (std::ranges::count(placement.gpus, node.gpus[i].index) == 0) continue;
      const Card& card = hosts_[slot.host].whole.cards[i];
      const Bytes memory = card.size == Card::unknown_size ? Bytes{} : placement.gpu_memory;
      slot.parts.push_back(
          {i, card.part_for({count, {placement.resources.gpus.count / count}, memory})});
    }
  }
  if (slots.empty()) return slots;
  slots[own].cpus = placement.resources.cpus.count;
  slots[own].memory = placement.resources.memory.count;
  slots[own].pods = 1;
  if (hosts_[slots[own].host].picks_gpus) {
    slots[own].unnumbered_gpus = cards_for(placement.resources.gpus);
  }
  const auto is_empty = [](const Slot& slot) { return slot.pods == 0 && slot.parts.empty(); };
  slots.erase(std::remove_if(slots.begin(), slots.end(), is_empty), slots.end());
  return slots;
}

void Cluster::add(Stay stay) {
  Host& host = hosts_[stay.slot.host];
  host.free.take(stay.slot);
  const auto later = std::ranges::upper_bound(host.stays, stay.end, {}, &Stay::end);
  host.stays.insert(later, std::move(stay));
}

void Cluster::remove(std::size_t host, Ticket ticket) {
  std::erase_if(hosts_[host].stays, [&](const Stay& stay) {
    if (stay.ticket == ticket) hosts_[host].free.give_back(stay.slot);
    return stay.ticket == ticket;
  });
}

}  // namespace drover::scheduler
