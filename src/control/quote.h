#pragma once

#include "model/workload.h"
#include "scheduler/cluster.h"

namespace drover::control {

/// What a workload would cost at today's prices.
struct Quote {
  Money hourly;  ///< For one run, in the dearest of its pools that could hold it.
  std::vector<std::string> free_pools;

  [[nodiscard]] bool needs_credit() const { return hourly > Money{} && free_pools.empty(); }
};

Quote quote_for(const WorkloadHeader& header, const Config& config,
                const scheduler::Cluster& cluster);

/// If every attempt of every run lasts its whole time limit and grace period. An attempt that
/// follows a preemption or a resume comes on top. Nothing if it has a price and no time limit.
std::optional<Money> most_cost(const WorkloadHeader& header, Duration grace_period, Money hourly);

}  // namespace drover::control
