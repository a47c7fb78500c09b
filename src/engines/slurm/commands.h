#pragma once

#include <mutex>
#include <set>

#include "model/config.h"
#include "model/spec.h"
#include "os/account.h"
#include "os/program.h"

namespace drover::engines::slurm {

/// One use of one of Slurm's commands.
struct Call {
  std::string command;  ///< Such as squeue.
  std::vector<std::string> arguments;
  Environment variables;             ///< Besides those of `environment_for`.
  std::optional<std::uint32_t> uid;  ///< Otherwise the server's.
  std::string directory;
  std::string last_words;  ///< As os::Program has them.
  Duration extra_time{};
};

/// Finds Slurm's own commands, and runs them. Thread-safe.
class Commands {
 public:
  Commands(const os::Spawner& spawner, os::Accounts& accounts);

  void configure(const SlurmConfig& config);
  void interrupt() { leash_.pull(); }

  Result<std::string> directory();
  [[nodiscard]] Environment environment_for(const os::Account& account) const;

  /// An exit status other than 0 is no error.
  Result<os::ProgramEnd> run(const Call& call);

  /// The output of a command that only asks. Whatever keeps it from answering is Unavailable.
  Result<std::string> ask(Call call);

 private:
  Result<os::ProgramEnd> run_in(const std::string& directory, const Call& call);

  const os::Spawner& spawner_;
  os::Accounts& accounts_;
  Environment inherited_;
  os::Leash leash_;

  std::mutex mutex_;
  SlurmConfig config_;
  std::string found_;
  std::set<std::string> unmasked_;  ///< Directories in which a command turned out to be Drover's.
};

}  // namespace drover::engines::slurm
