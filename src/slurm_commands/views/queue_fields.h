#pragma once

#include "slurm_commands/views/job.h"
#include "slurm_commands/views/layout.h"

namespace drover::slurm_commands {

/// What squeue shows of jobs, and with --steps of steps.
std::span<const Field<Job>> queue_fields();
std::span<const Field<Job>> step_fields();

}  // namespace drover::slurm_commands
