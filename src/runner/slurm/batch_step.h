#pragma once

#include <string>

#include "base/result.h"

namespace drover::runner::slurm {

/// Starts the job's pods, passes Slurm's signals on to them, and stops them together. Gives the
/// attempt's exit status, or dies of the signal that ended it. `program` is this runner's path.
Result<int> run_batch_step(const std::string& program, const std::string& directory);

}  // namespace drover::runner::slurm
