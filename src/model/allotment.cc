#include "model/allotment.h"

#include <algorithm>

#include "model/container_parts.h"

namespace drover {

Allotter::Allotter(const Config& config, const std::vector<Node>& nodes) : config_(config) {
  for (const Node& node : nodes) nodes_[{node.pool, node.name}] = &node;
}

std::optional<Bytes> Allotter::gpu_memory_of(const Placement& pod) const {
  if (pod.gpu_memory > Bytes{}) {
    return Bytes{pod.gpu_memory.count * std::max<std::int64_t>(std::ssize(pod.gpus), 1)};
  }
  if (pod.resources.gpus == Milli{}) return Bytes{};
  const auto node = nodes_.find({pod.pool, pod.node});
  if (node == nodes_.end()) return std::nullopt;
  std::int64_t cards = 0;
  std::int64_t bytes = 0;
  for (const Gpu& gpu : node->second->gpus) {
    // Where the node picks the cards, any of them stands for those that it picked.
    if (!pod.gpus.empty() && std::ranges::count(pod.gpus, gpu.index) == 0) continue;
    if (gpu.memory == Bytes{}) return std::nullopt;
    ++cards;
    bytes += gpu.memory.count;
  }
  if (cards == 0) return std::nullopt;
  return Bytes{bytes / cards * pod.resources.gpus.count / whole(1).count};
}

void Allotter::add(const Run& run, Allotments& allotments) const {
  if (!has_pod(run.phase) || run.pods.empty()) return;
  Allotment& sum = allotments[run.workload];
  ++sum.runs;
  for (const PodRecord& pod : run.pods) {
    if (run.phase != Phase::Initializing && !pod.exit_code) ++sum.running_pods;
    sum.resources += pod.resources;
    const std::optional<Bytes> memory = gpu_memory_of(pod);
    sum.gpu_memory =
        memory && sum.gpu_memory ? std::optional(*sum.gpu_memory + *memory) : std::nullopt;
  }
  if (!run.terms || !run.terms->preemptible) return;
  const auto pool = std::ranges::find(config_.pools, run.pods[0].pool, &PoolConfig::name);
  const TimePoint from =
      run.terms->placed_at + (pool == config_.pools.end() ? Duration{} : pool->min_run_time);
  sum.preemptible_from = std::min(from, sum.preemptible_from.value_or(from));
}

std::optional<Bytes> gpu_memory_asked(const WorkloadSpec& spec) {
  Bytes sum;
  const auto add = [&](const ResourceRequest& request, std::int64_t pods) {
    const GpuSlice slice = request.slice();
    sum.count += slice.memory.count * slice.cards * pods;
  };
  if (given_roles(spec).empty()) add(spec.resources, spec.pod_count());
  for (const PodRole& role : given_roles(spec)) {
    add(role.resources.value_or(spec.resources), role.replicas);
  }
  return sum > Bytes{} ? std::optional(sum) : std::nullopt;
}

std::vector<std::string> main_images(const WorkloadSpec& spec) {
  std::vector<std::string> images;
  const auto add = [&](const std::string& image) {
    if (!image.empty() && std::ranges::count(images, image) == 0) images.push_back(image);
  };
  if (given_roles(spec).empty()) add(spec.image);
  for (const PodRole& role : given_roles(spec)) add(image_of(role, spec));
  return images;
}

}  // namespace drover
