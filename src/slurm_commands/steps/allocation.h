#pragma once

#include "slurm_commands/arguments.h"
#include "slurm_commands/steps/job.h"
#include "slurm_commands/submission.h"

namespace drover::slurm_commands::steps {

/// Whether a signal ends a wait for resources.
bool asks_to_end(int signal);

/// A job that srun or salloc makes for itself. Its command only waits for this process's verdict.
/// Unless it is released or left, it is cancelled when this process ends, however that ends.
class Allocation {
 public:
  /// A draft of such a job, for prepare_job. One that is not `tethered` lasts until it is
  /// cancelled.
  static Result<> draft(const Arguments& given, const std::string& name, bool tethered,
                        JobDraft& job);

  /// Takes charge of a job that has been submitted. `client` must outlive it.
  Allocation(client::Client& client, std::int64_t id);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] const std::string& id() const { return id_; }

  enum class Start : std::uint8_t { running, interrupted, too_late, revoked };

  /// Waits until it runs, through any restart of the server. Calls `on_queued` once if it has to.
  Result<Start> await_start(os::HeldSignals& signals, std::optional<Duration> patience,
                            const std::function<void(const WorkloadReport&)>& on_queued);

  /// Why it was revoked.
  [[nodiscard]] const std::string& last_message() const { return last_message_; }

  /// From now on it also ends if the job that is returned is destroyed or cut off for long.
  Result<Job> tether();

  /// Ends it as a command with that status would, and waits a moment for the server to know.
  void release(Job& job, int wait_status);

  /// It is being stopped, for a reason that a cancellation from here must not hide.
  void note_revocation() { is_revoked_ = true; }

  /// Lets it outlive this process.
  void leave();

 private:
  void await_end();

  client::Client& client_;
  std::string id_;
  std::string last_message_;
  Fd lifeline_;
  pid_t watchdog_ = -1;
  bool is_settled_ = false;
  bool is_revoked_ = false;
};

}  // namespace drover::slurm_commands::steps
