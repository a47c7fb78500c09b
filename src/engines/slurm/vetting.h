#pragma once

#include <mutex>

#include "engines/slurm/job.h"

namespace drover::engines::slurm {

/// Asks Slurm what it would say to a job, and makes sure that its owner can use the shared
/// directory. It remembers each answer for a while, so that a loop of like submissions asks once.
/// Thread-safe.
class Vetting {
 public:
  /// All must outlive it.
  Vetting(const Client& client, const os::Spawner& spawner, os::Accounts& accounts)
      : client_(client), spawner_(spawner), accounts_(accounts) {}

  Result<Verdict> ask(const PodRequest& request, const PoolConfig& pool, Duration memory);

 private:
  Result<> check_directory(std::uint32_t uid, const std::string& shared_dir);

  const Client& client_;
  const os::Spawner& spawner_;
  os::Accounts& accounts_;
  std::mutex mutex_;
  std::map<std::string, Clock::time_point> sound_until_;  ///< By an owner's directory.
  std::map<std::string, std::pair<Clock::time_point, Verdict>> accepted_;  ///< With their expiry.
};

}  // namespace drover::engines::slurm
