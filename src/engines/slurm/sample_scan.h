#pragma once

#include "engines/slurm/job.h"

namespace drover::engines::slurm {

/// Passes on what running jobs' runners have sampled. One errand serves many jobs of an account.
class SampleScan {
 public:
  explicit SampleScan(Desk& desk) : desk_(desk) {}

  /// Returns soon, so one look at all running jobs may be spread over several calls.
  void go_on();

 private:
  Desk& desk_;
  Clock::time_point due_;
  std::vector<std::string> keys_;  ///< Still to be looked at, by account, from the back.
};

/// All that is left of the run whose end is about to be reported.
void drain_samples(Desk& desk, Job& job);

}  // namespace drover::engines::slurm
