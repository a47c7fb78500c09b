#pragma once

#include <map>

#include "model/node.h"

namespace drover::scheduler {

/// What pods hold on one node.
struct NodeUse {
  Resources allocated;
  std::int64_t pods = 0;
  std::map<int, std::int64_t> gpu_holders;  ///< The workload on each GPU, by index.

  void set_holder(const std::vector<int>& gpus, std::optional<std::int64_t> workload);

  /// The GPUs that neither a pod nor a foreign process has, in order.
  [[nodiscard]] std::vector<int> free_gpus(const Node& node) const;

  /// Never negative, even on a node that has shrunk.
  [[nodiscard]] Resources free(const Node& node) const;
};

}  // namespace drover::scheduler
