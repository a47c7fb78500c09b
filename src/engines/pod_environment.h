#pragma once

#include "engines/engine.h"
#include "model/slurm_job.h"
#include "os/account.h"

namespace drover::engines {

SlurmJob slurm_job_of(const PodRequest& request, const os::Account& owner,
                      const std::string& work_dir);

/// A pod's variables, as docs/workloads.md lists them. `visible_gpus` is how the pod itself numbers
/// its GPUs.
Environment pod_environment(const PodRequest& request, const os::Account& owner,
                            const std::string& work_dir, const std::vector<int>& visible_gpus);

}  // namespace drover::engines
