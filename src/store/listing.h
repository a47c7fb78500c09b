#pragma once

#include "model/allotment.h"
#include "model/workload_query.h"
#include "store/queries.h"

namespace drover::store {

/// What some fields depend on that the store does not have.
struct Circumstances {
  Allotments allotments;
  std::vector<std::string> slurm_pools;
};

bool needs_allotments(const WorkloadQuery& query);

/// The ids of the workloads that match, in order.
Result<Page<std::int64_t>> list_workloads(Database& database, const WorkloadQuery& query,
                                          Window window, TimePoint now, const Scope& scope = {},
                                          const Circumstances& circumstances = {});

}  // namespace drover::store
