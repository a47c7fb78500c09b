#pragma once

#include <span>

#include "model/efficiency_report.h"
#include "model/workload.h"

namespace drover {

/// The revision of the latest of these attempts to have run and ended; nothing if none has.
std::optional<int> revision_to_assess(std::span<const Run> attempts);

/// Some attempts of a workload, or of one of its runs.
struct Attempts {
  std::optional<std::int64_t> position;
  std::vector<Run> runs;    ///< In the order of their positions and numbers.
  bool is_partial = false;  ///< There are more.
};

/// `spec` is that of revision_to_assess.
EfficiencyReport assess_efficiency(const Workload& workload, const WorkloadSpec& spec,
                                   const Attempts& attempts);

}  // namespace drover
