#pragma once

// The runner as a task that srun has started. Each gives the status to exit with.

#include "runner/slurm/job.h"

namespace drover::runner::slurm {

/// Starts this node's pod runner, and passes it the batch step's orders and Slurm's signals.
Result<int> run_pod_task(const Job& job);

/// Carries one exec in this node's pod over the standard input and output.
Result<int> run_exec_task(const Job& job);

}  // namespace drover::runner::slurm
