#pragma once

// Who has the last word on a pod: Drover's defaults, then the workload, the pool, and Drover.

#include "model/config.h"

namespace drover::engines::kubernetes {

struct PodLayers {
  Value defaults;  ///< Over those that every pod has.
  const Value& workloads;
  const Value& pools;
  PodSecurity level = PodSecurity::baseline;
  bool has_claim = false;  ///< Of the workload's directory.
};

/// `own` is the template as Drover made it. Most of its variables, and a few mounts, give way.
Value with_layers(const Value& own, const PodLayers& layers);

/// A pool's `podTemplate`, with the choice of its nodes.
Value layer_of_pool(const PoolConfig& pool);

}  // namespace drover::engines::kubernetes
