#pragma once

#include <memory>

#include "engines/slurm/records.h"
#include "os/account.h"
#include "os/program.h"
#include "os/spawner.h"

namespace drover::engines::slurm {

class Commands;

/// What sbatch is given.
struct Application {
  std::vector<std::string> options;
  std::string script;     ///< Its path. Empty for a trial, which needs none.
  std::string directory;  ///< To submit from, if its owner can enter it.
};

/// Slurm's own commands, as typed calls that wait up to `commandTimeout`. Thread-safe.
///
/// An error is Unavailable if Slurm gave no answer, and the command may still have taken effect.
/// It is Conflict if a job is refused only for now, as at a submit limit. Any other refusal is
/// Invalid. The message is in Slurm's words.
class Client {
 public:
  /// Both must outlive it.
  Client(const os::Spawner& spawner, os::Accounts& accounts);
  ~Client();

  void configure(const SlurmConfig& config);

  /// Makes the calls under way, and all later ones, fail at once.
  void interrupt();

  /// Where the real commands are.
  [[nodiscard]] Result<std::string> command_dir() const;

  /// What a command is run with: the account's basics, and what finds the cluster.
  [[nodiscard]] Environment environment_for(const os::Account& account) const;

  // These run as the server's account.

  /// In every state and partition, by one call of squeue.
  [[nodiscard]] Result<JobListing> jobs(bool own_only) const;

  /// Every run that accounting has of these jobs, each job's oldest first, by one call of sacct.
  /// Of jobs that have had the same id only the latest is given, which the caller must recognise.
  [[nodiscard]] Result<JobListing> past_runs(const std::vector<std::string>& ids) const;
  [[nodiscard]] Result<NodeListing> nodes() const;
  [[nodiscard]] Result<Settings> settings() const;

  /// The text of `scontrol --details show job`, which alone tells what a job has on each node.
  [[nodiscard]] Result<std::string> details_of(const std::string& id) const;

  /// As Site::accounts has them.
  [[nodiscard]] Result<decltype(Site::accounts)> accounts(bool own_only) const;

  /// How many jobs an account may have in all. A block takes the place of this limit.
  [[nodiscard]] Result<std::optional<std::int64_t>> job_limit(const std::string& account) const;

  /// Keeps an account's users from submitting, or lets them again up to `former_limit`.
  [[nodiscard]] Result<> set_blocked(const std::string& account, bool is_blocked,
                                     std::optional<std::int64_t> former_limit = {}) const;

  /// Runs a command by srun, which gives up if no node comes free within `wait`. However that
  /// ends, it leaves no job behind.
  [[nodiscard]] Result<os::ProgramEnd> run_on_node(std::vector<std::string> options,
                                                   const std::vector<std::string>& command,
                                                   std::chrono::seconds wait) const;

  // These run as the job's owner. That a job has ended or gone meanwhile is no error.

  /// Gives the id of a job that is held.
  [[nodiscard]] Result<std::string> submit(std::uint32_t uid, const Application& job) const;

  /// Submits nothing. Gives Slurm's estimate of the start, if it has one.
  [[nodiscard]] Result<std::optional<TimePoint>> try_out(std::uint32_t uid,
                                                         const Application& job) const;
  [[nodiscard]] Result<> release(std::uint32_t uid, const std::vector<std::string>& ids) const;

  /// `options` are scancel's, such as --state=PENDING or --signal=10.
  [[nodiscard]] Result<> cancel(std::uint32_t uid, const std::vector<std::string>& addresses,
                                const std::vector<std::string>& options = {}) const;

 private:
  std::unique_ptr<Commands> commands_;
};

}  // namespace drover::engines::slurm
