#pragma once

#include "engines/slurm/job_files.h"

namespace drover::engines::slurm {

/// What a compute node made of a job's directory and of the runner.
struct Probe {
  enum class Outcome { proved, unseen, read_only, runner_failed, no_node_free, not_run };
  Outcome outcome = Outcome::not_run;
  std::string node;
  std::string words;  ///< Of Slurm or the node, if the runner failed or the job was not run.
};

/// Runs a job of one task as this process's account, whose `place` must be prepared. The variables
/// SLURM_ACCOUNT, SLURM_QOS and SLURM_GPUS apply to it as they do to srun.
Probe probe(const Client& client, const JobPlace& place, const std::string& runner,
            const std::string& partition, std::chrono::seconds wait);

}  // namespace drover::engines::slurm
