#pragma once

#include <string>
#include <vector>

#include "os/spawner.h"
#include "protocol/messages.h"

namespace drover::engines::local {

/// The runners of one home, as files and processes. A runner is named by the path of its files.
class RunnerFiles {
 public:
  /// Puts `program`, the runner's executable, where it can be started from.
  static Result<RunnerFiles> open(std::string directory, std::string_view program,
                                  const os::Spawner& spawner);

  /// Those that have records, alive or not.
  [[nodiscard]] Result<std::vector<std::string>> list() const;

  struct Started {
    std::string base;
    Fd connection;
  };
  [[nodiscard]] Result<Started> start() const;

 private:
  RunnerFiles(std::string directory, Fd program, const os::Spawner& spawner)
      : directory_(std::move(directory)), program_(std::move(program)), spawner_(&spawner) {}
  [[nodiscard]] Result<Fd> start_at(const std::string& base) const;

  std::string directory_;
  Fd program_;
  const os::Spawner* spawner_;
};

/// Nothing if no process listens there on this host. An error means that we cannot tell.
Result<std::optional<Fd>> connect_to_runner(const std::string& base);

Result<protocol::State> read_runner_records(const std::string& base);

/// Whether the runner that wrote a claim is a process on this machine, though its socket may have
/// been removed, or these may be copies of its files.
bool is_runner_process(const std::string& base, const protocol::Claim& claim);

/// Kills what is left of a pod whose runner has died. True once nothing is.
bool kill_remains(const protocol::Claim& claim);

/// Removes all that a runner which has ended left behind.
void clear_away_runner(const std::string& base, const std::optional<protocol::Claim>& claim);

}  // namespace drover::engines::local
