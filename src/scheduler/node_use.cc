#include "scheduler/node_use.h"

#include <algorithm>

namespace drover::scheduler {

void NodeUse::set_holder(const std::vector<int>& gpus, std::optional<std::int64_t> workload) {
  for (const int gpu : gpus) {
    if (workload) {
      gpu_holders[gpu] = *workload;
    } else {
      gpu_holders.erase(gpu);
    }
  }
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
