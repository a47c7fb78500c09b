#pragma once

// A sweep's spec on its way through admission, an update and a launch, and its report.

#include "engines/engine.h"
#include "model/workload.h"

namespace drover::control {

/// Checks a spec's sweep, if it has one, and records a seed where one is needed. Gives warnings.
Result<std::vector<std::string>> admit_sweep(WorkloadSpec& spec);

/// Refuses an update under which any run would get other values, and records samples that it adds.
Result<> settle_sweep_update(const WorkloadSpec& before, WorkloadSpec& after);

/// Whether an update changes only how many runs there are, how many run at once and when to stop.
bool differ_only_in_extent(WorkloadSpec one, WorkloadSpec other);

/// Whether a new stop rule is about a result whose sums have not been kept.
bool watches_new_result(const SweepRules& before, const SweepRules& after);

/// Leaves the spec as PodRequest describes it, and gives its whole sweep; null if it has none.
std::shared_ptr<const SweepSpec> split_off_sweep(WorkloadSpec& spec);

std::shared_ptr<const engines::SweepRun> sweep_run(const SweepSpec& sweep, std::int64_t index);

/// Nothing unless it is a sweep.
std::optional<SweepReport> sweep_report_of(const Workload& workload, TimePoint now);

}  // namespace drover::control
