#pragma once

// How admission applies the order that policies give to pools.

#include "control/pool_choice.h"

namespace drover::control {

/// Leaves in `pools` those that the spec's policies allow, the best first.
Result<std::optional<PoolOrder>> follow_policies(Pools& pools, WorkloadSpec spec,
                                                 const QueueConfig& queue, const Owner& owner,
                                                 const Config& config,
                                                 const Organization& organization,
                                                 const OrderPools& order_pools);

/// The policy's own words, and what became of the pools that it ranked and the workload lacks.
std::string explain_order(const PoolOrder& order, const Pools& kept, const Config& config);

}  // namespace drover::control
