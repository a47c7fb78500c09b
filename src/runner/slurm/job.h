#pragma once

#include "protocol/job.h"

namespace drover::runner::slurm {

/// One run of a Slurm job, as one of its nodes sees it.
struct Job {
  static Result<Job> read(std::string directory);

  /// From what follows --pod or --exec.
  static Result<Job> read(std::string directory, std::string_view restart, std::string_view hosts);

  /// This node's place among the hosts.
  [[nodiscard]] Result<std::size_t> own_rank() const;

  /// With its marks filled in, and with what Slurm has put in this process's environment.
  [[nodiscard]] Result<protocol::Launch> launch_of(std::size_t rank) const;

  [[nodiscard]] std::string base_of(std::size_t rank) const;

  /// Where a pod's runner leaves the pod's variables, for an exec.
  [[nodiscard]] std::string environment_path(std::size_t rank) const;

  std::string directory;
  protocol::JobPlan plan;
  std::string launches;  ///< One on each line.
  int restart = 0;
  std::vector<std::string> hosts;
};

/// Slurm's name for this node.
std::string node_name();

/// Says what went wrong where Slurm keeps the job's output, and gives the status to exit with.
int complain(const Error& error);

}  // namespace drover::runner::slurm
