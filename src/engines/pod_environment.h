#pragma once

#include "engines/engine.h"
#include "model/slurm_job.h"
#include "os/account.h"

namespace drover::engines {

SlurmJob slurm_job_of(const PodRequest& request, const os::Account& owner,
                      const std::string& work_dir);

/// What only the engine knows of a pod, as the pod itself sees it.
struct PodView {
  std::string work_dir;
  std::string checkpoint_file;
  std::string secrets_dir;  ///< Each secret file in it has the name of its variable.
  std::vector<int> gpus;
  Bytes card_memory;  ///< Of the smallest of them; zero if it is not known.
};

/// A pod's variables, as docs/workloads.md lists them.
Environment pod_environment(const PodRequest& request, const os::Account& owner,
                            const PodView& view);

}  // namespace drover::engines
