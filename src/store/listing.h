#pragma once

#include "model/workload_query.h"
#include "store/queries.h"

namespace drover::store {

/// The ids of the workloads that match, in order.
Result<Page<std::int64_t>> list_workloads(Database& database, const WorkloadQuery& query,
                                          Window window, TimePoint now, const Scope& scope = {});

}  // namespace drover::store
