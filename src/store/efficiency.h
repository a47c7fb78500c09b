#pragma once

#include "model/efficiency_report.h"
#include "store/queries.h"

namespace drover::store {

/// Of a workload, or of its run at `position`. It reads a bounded number of attempts. Call it
/// inside Store::read.
Result<EfficiencyReport> load_efficiency(Database& database, const Workload& workload,
                                         std::optional<std::int64_t> position);

}  // namespace drover::store
