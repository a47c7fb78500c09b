#include "scheduler/node_use.h"

#include <algorithm>

namespace drover::scheduler {

void NodeUse::add(std::int64_t workload, const Placement& placement) {
  allocated += placement.resources;
  ++pods;
  for (const int gpu : placement.gpus) gpu_holders[gpu] = workload;
}

void NodeUse::remove(const Placement& placement) {
  allocated -= placement.resources;
  --pods;
  for (const int gpu : placement.gpus) gpu_holders.erase(gpu);
}

std::vector<int> NodeUse::free_gpus(const Node& node) const {
  std::vector<int> indexes;
  for (const Gpu& gpu : node.gpus) {
    if (!gpu.foreign_process && !gpu_holders.contains(gpu.index)) indexes.push_back(gpu.index);
  }
  return indexes;
}

Resources NodeUse::free(const Node& node) const {
  return {whole(std::ssize(free_gpus(node))), std::max(node.cpus - allocated.cpus, Milli{}),
          std::max(node.memory - allocated.memory, Bytes{})};
}

}  // namespace drover::scheduler
