#pragma once

#include <mutex>

#include "engines/slurm/job.h"

namespace drover::engines::slurm {

/// Asks Slurm what it would say to a job. It remembers each answer for a while, so that a loop of
/// like submissions asks once. Thread-safe.
class Vetting {
 public:
  explicit Vetting(const Client& client) : client_(client) {}

  Result<Verdict> ask(const PodRequest& request, const PoolConfig& pool, Duration memory);

 private:
  const Client& client_;
  std::mutex mutex_;
  std::map<std::string, std::pair<Clock::time_point, Verdict>> accepted_;  ///< With their expiry.
};

}  // namespace drover::engines::slurm
