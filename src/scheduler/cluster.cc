#include "scheduler/cluster.h"

#include <algorithm>
#include <cmath>

namespace drover::scheduler {
namespace {

/// More than any cluster has, yet safe to add up.
constexpr std::int64_t vast = INT64_MAX / 4;

/// Rounded down, so that parts that fit one card together count for no more than one GPU.
std::int64_t thousandths(std::int64_t part, std::int64_t card) {
  return static_cast<std::int64_t>(std::clamp<__int128>(__int128{part} * 1000 / card, 1, 1000));
}

}  // namespace

Amount PoolKind::amount_for(const Request& request) const {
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
  hosts_.reserve(nodes_.size());
  for (const Node& node : nodes_) {
    add_host(node, std::ranges::count(drains, node.name, &Drain::node) > 0);
  }
  for (const PoolConfig& configured : pools) {
    if (const auto pool = find_pool(configured.name)) {
      pools_[*pool].strategies = configured.placement;
      pools_[*pool].min_run_time = configured.min_run_time;
    }
  }
}

void Cluster::add_host(const Node& node, bool is_drained) {
  if (!find_pool(node.pool)) pools_.push_back({{.name = node.pool}});
  Pool& pool = pools_[*find_pool(node.pool)];
  pool.hosts.push_back(hosts_.size());
  by_name_.emplace(node.name, hosts_.size());

  Host& host = hosts_.emplace_back();
  host.is_drained = is_drained;
  host.usable = host.whole = {node.cpus.count, node.memory.count, std::min(node.most_pods, vast)};
  for (const Gpu& gpu : node.gpus) {
    const std::int64_t size = std::max(gpu.memory.count, Card::unknown_size);
    host.whole.cards.push_back({size, size});
    host.usable.cards.push_back({size, gpu.foreign_process ? 0 : size});
    host.usable_cards += gpu.foreign_process ? 0 : 1;
    if (gpu.memory > Bytes{} && (pool.smallest_card == Bytes{} || gpu.memory < pool.smallest_card))
      pool.smallest_card = gpu.memory;
  }
  host.free = host.usable;

  const Amount all = to_amount(node.capacity());
  const Amount usable = to_amount({whole(host.usable_cards), node.cpus, node.memory});
  for (const std::size_t resource : every_resource) {
    pool.largest_node[resource] = std::max(pool.largest_node[resource], all[resource]);
    total_[resource] = std::min(total_[resource] + all[resource], vast);
    if (is_drained) continue;
    pool.capacity[resource] = std::min(pool.capacity[resource] + usable[resource], vast);
  }
}

std::optional<std::size_t> Cluster::find_pool(std::string_view name) const {
  const auto found = std::ranges::find(pools_, name, &Pool::name);
  if (found == pools_.end()) return std::nullopt;
  return static_cast<std::size_t>(found - pools_.begin());
}

Few<std::size_t, 2> Cluster::pools_for(const Request& request) const {
  Few<std::size_t, 2> found;
  for (std::size_t pool = 0; request.pools.empty() && pool < pools_.size(); ++pool) {
    found.push_back(pool);
  }
  for (const std::string& name : request.pools) {
    if (const auto pool = find_pool(name)) found.push_back(*pool);
  }
  return found;
}

std::int64_t Cluster::pods_fitting(const Request& request, std::size_t pool, State state) const {
  double pods = 0;
  for (const std::size_t number : pools_[pool].hosts) {
    const Host& host = hosts_[number];
    if (host.is_drained && state != State::whole) continue;
    const Need need = host.need_of(request);
    const Room& room = state == State::free     ? host.free
                       : state == State::usable ? host.usable
                                                : host.whole;
    if (room.fits(need)) pods += std::floor(room.pods_fitting(need));
    if (pods >= static_cast<double>(request.pods)) return request.pods;
  }
  return static_cast<std::int64_t>(pods);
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
  Placement placement{node.pool, node.name, {{}, {slot.cpus}, {slot.memory}}, {}, slice.memory};
  for (const Slot::Part& part : slot.parts) {
    const Gpu& gpu = node.gpus[part.card];
    placement.gpus.push_back(gpu.index);
    placement.resources.gpus.count +=
        slice.memory > Bytes{} ? thousandths(part.amount, gpu.memory.count) : slice.share.count;
  }
  return placement;
}

Few<Slot, 1> Cluster::slots_of(const Placement& placement) const {
  const std::int64_t count = std::ssize(placement.gpus);
  Few<Slot, 1> slots;
  std::size_t own = 0;
  for (auto [entry, end] = by_name_.equal_range(placement.node); entry != end; ++entry) {
    const Node& node = nodes_[entry->second];
    if (node.pool == placement.pool) own = slots.size();
    Slot& slot = slots.emplace_back(Slot{.host = entry->second, .pods = 0});
    for (std::size_t i = 0; i < node.gpus.size(); ++i) {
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
