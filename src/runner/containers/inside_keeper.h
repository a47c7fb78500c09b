#pragma once

#include "base/fd.h"

namespace drover::runner::containers {

/// Runs the container's command as the plan on the lifeline says, passes signals on, and lets
/// sessions in. It returns when they have all ended, or when the lifeline closes.
///
/// It is the child of the container's first process. A runtime forwards signals to that one alone,
/// so any that comes here has come to every process, as from Slurm.
void keep_container(Fd lifeline, Fd entrance);

}  // namespace drover::runner::containers
