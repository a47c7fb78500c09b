#include "scheduler/scheduler.h"

#include <algorithm>

namespace drover::scheduler {
namespace {

Resources least_of(const Resources& a, const Resources& b) {
  return {std::min(a.gpus, b.gpus), std::min(a.cpus, b.cpus), std::min(a.memory, b.memory)};
}

Resources most_of(const Resources& a, const Resources& b) {
  return {std::max(a.gpus, b.gpus), std::max(a.cpus, b.cpus), std::max(a.memory, b.memory)};
}

Milli usable_gpus(const Node& node) {
  return whole(std::ranges::count(node.gpus, false, &Gpu::foreign_process));
}

/// Every pod has some CPU, so one that holds all of a node's CPUs is alone there.
Resources needed_on(const Node& node, const Request& request) {
  if (!request.exclusive) return request.resources;
  return {std::max(request.resources.gpus, usable_gpus(node)), node.cpus, node.memory};
}

bool could_hold(const Node& node, const Request& request) {
  return request.resources.fits_in(node.capacity());
}

}  // namespace

void Scheduler::set_nodes(std::vector<Node> nodes) {
  nodes_ = std::move(nodes);
  uses_.assign(nodes_.size(), {});
  for (const auto& [placement, workload] : held_) count(placement, workload);
  has_changed_ = true;
}

void Scheduler::set_demand(const Demand& demand) {
  withdraw(demand.workload);
  if (demand.count <= 0) return;
  const Rank rank{-static_cast<int>(demand.priority), demand.workload};
  const auto line = lines_.try_emplace(demand.request).first;
  line->second.insert(rank);
  waiting_.emplace(demand.workload, Waiting{line, rank, demand.count});
  has_changed_ = true;
}

void Scheduler::withdraw(std::int64_t workload) {
  const auto entry = waiting_.extract(workload);
  if (!entry) return;
  const Waiting& waiting = entry.mapped();
  waiting.line->second.erase(waiting.rank);
  if (waiting.line->second.empty()) lines_.erase(waiting.line);
  has_changed_ = true;
}

void Scheduler::occupy(std::int64_t workload, const Placement& placement) {
  held_.emplace(placement, workload);
  count(placement, workload);
}

void Scheduler::release(const Placement& placement) {
  if (held_.extract(placement)) count(placement, std::nullopt);
  has_changed_ = true;
}

/// Adds a pod to the nodes' uses, or with no holder takes it away.
void Scheduler::count(const Placement& placement, std::optional<std::int64_t> holder) {
  NodeUse* own = nullptr;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (nodes_[i].name != placement.node) continue;
    if (own == nullptr || nodes_[i].pool == placement.pool) own = &uses_[i];
    uses_[i].set_holder(placement.gpus, holder);
  }
  if (own == nullptr) return;
  own->pods += holder ? 1 : -1;
  if (holder) own->allocated += placement.resources;
  if (!holder) own->allocated -= placement.resources;
}

const NodeUse& Scheduler::use_of(const Node& node) const {
  return uses_.at(static_cast<std::size_t>(&node - nodes_.data()));
}

std::vector<Start> Scheduler::decide() {
  std::vector<Start> starts;
  if (!has_changed_) return starts;
  Pass pass(nodes_.size());
  for (auto next = heads(); !next.empty();) {
    const auto head = next.extract(next.begin());
    const std::int64_t workload = head.key().second;
    const Request& request = *head.mapped();
    std::optional<Placement> placement = place(request, pass);
    if (!placement) {
      keep_back(request, workload, pass);
      continue;
    }
    occupy(workload, *placement);
    starts.push_back({workload, std::move(*placement)});

    Waiting& waiting = waiting_.at(workload);
    const std::set<Rank>& line = waiting.line->second;
    const auto successor = --waiting.count > 0 ? line.begin() : std::next(line.begin());
    if (successor != line.end()) next.emplace(*successor, &request);
    if (waiting.count == 0) withdraw(workload);
  }
  has_changed_ = false;
  return starts;
}

std::map<Scheduler::Rank, const Request*> Scheduler::heads() const {
  std::map<Rank, const Request*> first_in_line;
  for (const auto& [request, line] : lines_) first_in_line.emplace(*line.begin(), &request);
  return first_in_line;
}

std::vector<std::size_t> Scheduler::nodes_for(const Request& request) const {
  std::vector<std::size_t> positions;
  const auto add_those_of = [&](const std::string* pool) {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      if (pool == nullptr || nodes_[i].pool == *pool) positions.push_back(i);
    }
  };
  if (request.pools.empty()) add_those_of(nullptr);
  for (const std::string& pool : request.pools) add_those_of(&pool);
  return positions;
}

std::optional<Placement> Scheduler::place(const Request& request, const Pass& pass) const {
  for (const std::size_t i : nodes_for(request)) {
    const Node& node = nodes_[i];
    const NodeUse& use = use_of(node);
    const Resources needed = needed_on(node, request);
    Resources room = use.free(node);
    room -= pass[i].resources;
    if (!could_hold(node, request) || !needed.fits_in(room) || use.pods >= node.most_pods) continue;
    std::vector<int> gpus = use.free_gpus(node);
    gpus.resize(static_cast<std::size_t>(needed.gpus.count / 1000));
    return Placement{node.pool, node.name, needed, std::move(gpus)};
  }
  return std::nullopt;
}

/// On the first node that could hold it. Nothing is kept for a request that waits for a foreign
/// process, since nobody knows when that will end.
void Scheduler::keep_back(const Request& request, std::int64_t workload, Pass& pass) const {
  for (const std::size_t i : nodes_for(request)) {
    const Node& node = nodes_[i];
    if (!could_hold(node, request) || request.resources.gpus > usable_gpus(node)) continue;
    Resources room = use_of(node).free(node);
    room -= pass[i].resources;
    const Resources kept = least_of(room, needed_on(node, request));
    pass[i].resources += kept;
    if (pass[i].workload == 0 && kept != Resources{}) pass[i].workload = workload;
    return;
  }
}

std::optional<TooLarge> Scheduler::never_fits(const Request& request) const {
  TooLarge verdict;
  for (const std::size_t i : nodes_for(request)) {
    if (could_hold(nodes_[i], request)) return std::nullopt;
    verdict = {most_of(verdict.largest, nodes_[i].capacity()), true};
  }
  return verdict;
}

Obstacle Scheduler::obstacle(const Request& request, const Pass& pass) const {
  if (const auto verdict = never_fits(request)) return *verdict;
  std::optional<NotFree> shortage;
  for (const std::size_t i : nodes_for(request)) {
    const Node& node = nodes_[i];
    if (!could_hold(node, request)) continue;
    const NodeUse& use = use_of(node);
    const bool is_free = needed_on(node, request).fits_in(use.free(node));
    if (is_free && pass[i].workload != 0) return Behind{pass[i].workload};
    const auto foreign = std::ranges::count(node.gpus, true, &Gpu::foreign_process);
    if (!shortage)
      shortage = {use.free(node), static_cast<int>(foreign), use.pods >= node.most_pods};
  }
  return *shortage;
}

std::map<std::int64_t, Obstacle> Scheduler::explain(
    const std::vector<std::int64_t>& workloads) const {
  std::map<const Request*, Obstacle> of_heads;
  Pass pass(nodes_.size());
  for (const auto& [rank, request] : heads()) {
    of_heads.emplace(request, obstacle(*request, pass));
    keep_back(*request, rank.second, pass);
  }
  std::map<std::int64_t, Obstacle> obstacles;
  for (const std::int64_t workload : workloads) {
    const auto waiting = waiting_.find(workload);
    if (waiting == waiting_.end()) continue;
    const auto& [request, line] = *waiting->second.line;
    const Obstacle& of_head = of_heads.at(&request);
    const std::int64_t head = line.begin()->second;
    const bool is_own = head == workload || std::holds_alternative<TooLarge>(of_head);
    obstacles.emplace(workload, is_own ? of_head : Behind{head});
  }
  return obstacles;
}

}  // namespace drover::scheduler
