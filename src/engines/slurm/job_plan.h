#pragma once

#include "engines/slurm/job_files.h"

namespace drover::engines::slurm {

/// What a plan depends on besides the request.
struct PlanFacts {
  std::string job_id;
  std::string token;  ///< Letters and digits that nobody could have guessed.
  std::string command_dir;
  Environment given_to_sbatch;
  std::string runner_name;
};

/// The text of the file that protocol/job.h describes.
std::string plan_for(const PodRequest& request, const JobPlace& place, const os::Account& owner,
                     const PlanFacts& facts);

/// What the pods of that run of a job touch to mark a checkpoint.
std::string checkpoint_path(const std::string& directory, std::string_view restart);

}  // namespace drover::engines::slurm
