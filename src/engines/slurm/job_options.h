#pragma once

#include "engines/slurm/job_files.h"

namespace drover::engines::slurm {

/// What sbatch is told of an attempt, but for --hold and --parsable. Its pods name nodes only on a
/// dedicated pool. For a trial, the request has no key and `place` is not used. Pure.
Application application_for(const PodRequest& request, const PoolConfig& pool,
                            const JobPlace& place);

/// Whether its options narrow the choice of nodes, so that Slurm must pick them.
bool leaves_nodes_to_slurm(const WorkloadSpec& spec);

/// Whether Slurm alone keeps its time limit and sends its warning: for a job script whose limit is
/// whole minutes. Otherwise the runner does, and Slurm's limit is the next whole minute.
bool is_timed_by_slurm(const WorkloadSpec& spec);

}  // namespace drover::engines::slurm
