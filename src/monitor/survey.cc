#include "monitor/survey.h"

#include <algorithm>

namespace drover::monitor {
namespace {

GpuPlace place_of(const control::State& state, const Config& config, const Workload& workload,
                  const PodRecord& pod) {
  const auto pool = std::ranges::find(config.pools, pod.pool, &PoolConfig::name);
  if (pool == config.pools.end() || pool->dcgm_exporter.empty()) return {};
  // Only a node that its engine has reported is called: a job on Slurm can say that it is anywhere.
  const std::vector<Node>& nodes = state.scheduler().world().cluster().nodes();
  auto node = std::ranges::find(nodes, pod.host_name(), &Node::name);
  if (node == nodes.end()) node = std::ranges::find(nodes, pod.node, &Node::name);
  if (node == nodes.end()) return {};
  GpuPlace place{.exporter = pool->dcgm_exporter,
                 .node = node->name,
                 .address = node->address,
                 .has_part = !workload.slice.is_whole(),
                 .pod = pod.engine_name};
  if (const auto& cluster = workload.handover.kubernetes) place.namespace_ = cluster->namespace_;
  return place;
}

std::size_t cards_of(const PodRecord& pod) {
  return std::max(pod.gpus.size(),
                  static_cast<std::size_t>((pod.resources.gpus.count + 999) / 1000));
}

}  // namespace

const Run* find_run(const control::State& state, const RunName& name) {
  const auto workload = state.live_workloads().find(name.workload);
  if (workload == state.live_workloads().end()) return nullptr;
  const auto entry = workload->second.runs().find(name.position);
  if (entry == workload->second.runs().end()) return nullptr;
  const Run& run = entry->second;
  return run.attempt == name.attempt && run.is_with_engine() ? &run : nullptr;
}

Survey survey(const control::State& state, const Config& config, const std::set<RunName>& runs,
              const std::set<std::int64_t>& counted) {
  Survey found;
  const auto note_count = [&](const Workload& workload) {
    if (workload.idle_gpus) found.idle_gpus[workload.id] = *workload.idle_gpus;
  };
  for (const std::int64_t id : counted) {
    if (state.has(id)) note_count(state.live_workloads().at(id).record());
  }
  for (const RunName& name : runs) {
    const Run* run = find_run(state, name);
    if (run == nullptr) continue;
    const Workload& workload = state.live_workloads().at(name.workload).record();
    note_count(workload);
    RunFacts& facts = found.runs[name] = {workload.project, workload.type, run->phase, run->since};
    for (const PodRecord& pod : run->pods) {
      const std::size_t cards = cards_of(pod);
      facts.pods.push_back(
          {cards, cards > 0 ? place_of(state, config, workload, pod) : GpuPlace{}});
    }
  }
  return found;
}

std::set<std::int64_t> counted_in(const control::State& state) {
  std::set<std::int64_t> ids;
  for (const auto& [id, workload] : state.live_workloads()) {
    if (workload.record().idle_gpus) ids.insert(id);
  }
  return ids;
}

std::set<std::string> pools_with_queue(const control::State& state,
                                       const std::set<std::int64_t>& idlers) {
  std::set<std::string> pools;
  for (const auto& [id, workload] : state.live_workloads()) {
    const Run* run = workload.first_handed_over();
    if (run != nullptr && workload.record().gpus > Milli{} && !idlers.contains(id)) {
      pools.insert(run->pods[0].pool);
    }
  }
  return pools;
}

}  // namespace drover::monitor
