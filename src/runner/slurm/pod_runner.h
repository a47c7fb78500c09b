#pragma once

#include "runner/slurm/job.h"

namespace drover::runner::slurm {

/// Claims a pod and runs it to its end, as a child of the process that Slurm started. Orders come
/// on the standard input, whose end kills the pod, and news goes to the standard output.
///
/// How far Slurm's signals reach depends on the site's ProctrackType. This process is neither a
/// task nor in a task's process group, so one that it gets itself has gone to the whole pod too.
[[noreturn]] void run_pod(const Job& job, std::size_t rank);

}  // namespace drover::runner::slurm
