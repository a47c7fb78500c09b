#pragma once

#include <functional>
#include <set>

#include "model/config.h"
#include "model/node.h"
#include "os/cgroup_layout.h"

namespace drover::engines::local {

/// This machine, as detected.
struct Machine {
  std::string name;
  Milli cpus;
  Bytes memory;
  std::vector<Gpu> gpus;
  os::CgroupParents cgroups;
  std::int64_t most_pods = INT64_MAX;

  /// Whether any process computes on the GPU with that index.
  std::function<bool(int)> is_gpu_in_use;

  /// Whether pods are kept from opening each other's GPUs, which also renumbers their own from 0.
  [[nodiscard]] bool filters_gpus() const;
  [[nodiscard]] Enforcements enforcements() const;

  /// One node for each pool. `foreign` holds the GPUs that other processes use.
  [[nodiscard]] std::vector<Node> divide(const std::vector<PoolConfig>& pools,
                                         const std::set<int>& foreign) const;
};

/// All but the GPUs, whose driver is the caller's business.
Machine detect_machine(os::CgroupParents cgroups);

}  // namespace drover::engines::local
