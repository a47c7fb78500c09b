#pragma once

#include "model/sweep_preview.h"

namespace drover::cli {

/// The number of runs, the seed, the first samples and the first lines of each rendered template.
Result<> print_sweep_preview(const SweepPreview& preview);

/// Every run's values, as CSV. The sweep must have passed its check.
Result<> print_sweep_runs(const SweepSpec& sweep);

}  // namespace drover::cli
