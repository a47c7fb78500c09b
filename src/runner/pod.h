#pragma once

#include <poll.h>

#include <memory>
#include <set>

#include "base/frame.h"
#include "os/cgroup.h"
#include "os/file.h"
#include "protocol/messages.h"
#include "runner/log_writer.h"

namespace drover::runner {

using Clock = std::chrono::steady_clock;

/// One pod's process tree and output, from its start until the last process has gone.
///
/// The runner is a subreaper with no other children, so every process of the pod stays below it,
/// and "no children left" means that the pod has ended.
class Pod {
 public:
  /// Makes the files that the pod needs. After an error it has not started, and may be tried again.
  static Result<std::unique_ptr<Pod>> prepare(protocol::Launch launch, const os::Cgroup& cgroup);
  ~Pod();

  /// Starts the command. Call it once the claim is written.
  void start();

  /// Who has had TERM from Slurm already.
  enum class Warned : std::uint8_t { nobody, steps, everybody };

  /// TERM to every process, the grace period, then KILL.
  void stop(protocol::Cause cause, Warned warned = Warned::nobody);

  /// KILL to every process, at once.
  void kill();

  void signal(const protocol::Signal& signal) const;

  /// The listening socket at the launch's `door_path`, or -1.
  [[nodiscard]] int door() const { return door_.get(); }

  /// What to wait for before the next `advance`, besides SIGCHLD.
  void add_watched(std::vector<pollfd>& watched) const;
  [[nodiscard]] std::optional<Clock::time_point> deadline() const;

  /// Moves the time limit, and its warning, later.
  void postpone(Duration delay);

  /// Takes in output, ended children and passed deadlines.
  void advance();

  [[nodiscard]] const protocol::Launch& launch() const { return launch_; }

  /// The command's pid, once it is known to have started; else 0.
  [[nodiscard]] pid_t pid() const { return status_.read || failure_ ? 0 : command_; }
  [[nodiscard]] bool accepts_exec() const { return stage_ == Stage::running; }

  /// What is known so far of its end.
  [[nodiscard]] const protocol::Exit& ending() const { return exit_; }

  /// Set when every process has gone and the log is on disk.
  [[nodiscard]] const protocol::Exit* exit() const {
    return stage_ == Stage::ended ? &exit_ : nullptr;
  }

 private:
  enum class Stage : std::uint8_t { running, lingering, terminating, killing, flushing, ended };

  Pod(protocol::Launch launch, const os::Cgroup& cgroup);
  Result<> make_files();
  Result<> open_door();
  void remove_secret_files();
  [[noreturn]] void run_command();
  void read_status();
  bool read_output();
  bool reap();
  void on_deadline();
  void terminate(Warned warned) const;
  void signal_all(int number, std::set<pid_t> spared = {}) const;
  void enter(Stage stage, Duration until_deadline);
  void finish();

  protocol::Launch launch_;
  const os::Cgroup& cgroup_;
  LogWriter log_;
  os::Pipe output_;
  os::Pipe status_;  ///< The child reports on it, and it closes at exec.
  FrameReader status_frames_;
  Fd door_;

  Stage stage_ = Stage::running;
  std::optional<Clock::time_point> deadline_;
  std::optional<Clock::time_point> warning_due_;
  Clock::time_point copier_spared_until_;
  pid_t command_ = 0;
  pid_t copier_ = 0;
  bool failure_ = false;
  bool stop_asked_ = false;
  protocol::Exit exit_;
};

}  // namespace drover::runner
