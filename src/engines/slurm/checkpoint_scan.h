#pragma once

#include "engines/slurm/job.h"

namespace drover::engines::slurm {

/// Reports the checkpoints of jobs on dedicated pools, which preempt by how much work is lost.
class CheckpointScan {
 public:
  explicit CheckpointScan(Desk& desk) : desk_(desk) {}

  /// Returns soon, so one look at all running jobs may be spread over several calls.
  void go_on();

 private:
  Desk& desk_;
  Clock::time_point due_;
  std::string next_key_;
};

}  // namespace drover::engines::slurm
