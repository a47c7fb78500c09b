#pragma once

#include "slurm_commands/steps/protocol.h"

namespace drover::slurm_commands::steps {

/// What srun sent, with what only the `pod` knows: its node, its GPUs, and who it is to Drover.
Environment variables_of_task(const Launch& launch, const TaskPlan& task, const Environment& pod);

}  // namespace drover::slurm_commands::steps
