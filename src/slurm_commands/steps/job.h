#pragma once

#include "client/client.h"
#include "os/held_signals.h"
#include "slurm_commands/steps/link.h"
#include "slurm_commands/steps/protocol.h"

namespace drover::slurm_commands::steps {

/// A running job, and a keeper in it. Its pods are reached by their own sockets where that is
/// possible, which needs no server, and else through the API.
class Job {
 public:
  /// The one that this process runs in, by DROVER_JOB_DIR.
  static Result<Job> enter(const Environment& variables);

  /// `client` must outlive it.
  static Result<Job> reach(client::Client& client, const std::string& reference);

  /// The same for a job that somebody names, which is refused if it is on a Slurm pool.
  static Result<Job> visit(client::Client& client, const std::string& reference);

  /// The SLURM_* variables of its first pod, and its DROVER_HOME and DROVER_JOB_DIR.
  [[nodiscard]] const Environment& variables() const { return variables_; }
  [[nodiscard]] const std::vector<JobNode>& nodes() const { return nodes_; }
  [[nodiscard]] std::string id() const;

  /// Whether it runs on this machine, and its sockets are within reach.
  [[nodiscard]] bool is_near() const { return !directory_.empty(); }

  /// Starts srun in `mode` on a node.
  Result<std::unique_ptr<Link>> open(const std::string& node, const char* mode);

  Link& keeper() { return *keeper_; }

  /// Ends the keeper, for which the job would otherwise wait. Nothing may be asked afterwards.
  void leave() { keeper_.reset(); }

  /// The keeper's next answer. With `signals`, nothing if one of them is waiting, or at the
  /// `deadline`.
  Result<std::optional<Frame>> await(const os::HeldSignals* signals = nullptr,
                                     std::optional<TimePoint> deadline = {});

  /// Sends the keeper a request, and waits until it is done.
  Result<> ask(char request, std::string_view payload = {});

  /// Whether that process is the runner of one of its pods.
  [[nodiscard]] bool is_runner(pid_t process) const;

 private:
  Job() = default;
  Result<> greet(const std::string& node);

  client::Client* client_ = nullptr;
  std::string reference_;
  std::string directory_;  ///< Empty if its sockets are out of reach.
  std::unique_ptr<Link> keeper_;
  Environment variables_;
  std::vector<JobNode> nodes_;
};

}  // namespace drover::slurm_commands::steps
