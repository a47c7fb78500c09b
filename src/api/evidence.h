#pragma once

// Gathers what the advisor judges by: the pools, the catalogue, history and measurements.

#include "advisor/advisor.h"
#include "api/services.h"

namespace drover::api {

/// The pools called `names`, priced for `job` in `queue`. History costs a query.
Result<std::vector<advisor::Pool>> describe_pools(Services& services,
                                                  const std::vector<std::string>& names,
                                                  const JobShape& job, const std::string& queue,
                                                  bool with_history);

/// The catalogue, and the measurements of `project` unless that is empty.
Result<advisor::Evidence> gather_evidence(Services& services, const std::string& project,
                                          bool with_prices);

/// advisor::order_pools, for a spec whose project and queue are settled.
Result<advisor::PoolRanking> rank_pools(Services& services, const PoolPolicy& policy,
                                        const WorkloadSpec& spec,
                                        const std::vector<std::string>& candidates);

}  // namespace drover::api
