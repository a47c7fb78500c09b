#pragma once

#include <poll.h>

#include <memory>
#include <set>

#include "base/frame.h"
#include "runner/activity.h"
#include "runner/pod_child.h"
#include "runner/pod_output.h"
#include "runner/probes/prober.h"
#include "runner/sampling/sampler.h"

namespace drover::runner {

using Clock = std::chrono::steady_clock;

/// One pod's process tree and output, from its start until the last process has gone.
///
/// The runner is a subreaper with no other children but the GPUs' reader, so every process of
/// the pod stays below it, and "no children left" means that the pod has ended.
class Pod {
 public:
  /// Makes the files that the pod needs. After an error it has not started, and may be tried again.
  static Result<std::unique_ptr<Pod>> prepare(protocol::Launch launch, const os::Cgroup& cgroup);

  /// As PodOutput::echo_to.
  void echo_to(PodOutput::Echo echo) { output_.echo_to(std::move(echo)); }

  /// What is measured of it. It may be changed until `start`.
  sampling::Subject& subject() { return subject_; }

  /// Starts the set-up, or else the command. Call it once the claim is written.
  void start();

  /// Who has had TERM from Slurm already.
  enum class Warned : std::uint8_t { nobody, steps, everybody };

  /// TERM to every process, the grace period, then KILL.
  void stop(protocol::Cause cause, Warned warned = Warned::nobody);

  /// KILL to every process, at once.
  void kill();

  void signal(const protocol::Signal& signal) const;

  /// The listening socket at the launch's `door_path`, or -1.
  [[nodiscard]] int door() const { return files_.door(); }

  /// What to wait for before the next `advance`, besides SIGCHLD.
  void add_watched(std::vector<pollfd>& watched) const;
  [[nodiscard]] std::optional<Clock::time_point> deadline() const;

  /// Moves the time limit, and its warning, later.
  void postpone(Duration delay);

  /// Takes in output, ended children and passed deadlines.
  void advance();

  [[nodiscard]] const protocol::Launch& launch() const { return launch_; }

  /// The command's pid, once it is known to have started; else 0.
  [[nodiscard]] pid_t pid() const { return has_started_ && !failure_ ? first_command_ : 0; }
  [[nodiscard]] bool accepts_exec() const {
    return stage_ == Stage::running || stage_ == Stage::holding;
  }

  /// Its progress, if that has changed since the last call.
  std::optional<protocol::Progress> take_progress();

  /// As Sampler::take_samples. The last are there by the time that `exit` is set.
  std::vector<protocol::Sample> take_samples();

  /// Its totals so far, once its command has begun.
  [[nodiscard]] std::optional<Consumption> used() const {
    return sampler_ ? std::optional(sampler_->used()) : std::nullopt;
  }

  /// What is known so far of its end.
  [[nodiscard]] const protocol::Exit& ending() const { return exit_; }

  /// Set when every process has gone and the log is on disk.
  [[nodiscard]] const protocol::Exit* exit() const {
    return stage_ == Stage::ended ? &exit_ : nullptr;
  }

 private:
  enum class Stage : std::uint8_t {
    setting_up,
    running,
    holding,  ///< The command has failed, and the pod is kept for debugging.
    lingering,
    terminating,
    killing,
    cleaning,
    flushing,
    ended,
  };

  Pod(protocol::Launch launch, const os::Cgroup& cgroup);

  // In pod_stages.cc.
  pid_t spawn(void (*work)(const PodChild&));
  void start_command();
  void on_child_ended(pid_t child, int status);
  void on_status(const Frame& frame);
  void on_command_ended(int exit_code, int signal);
  void add_warning(const std::string& warning);
  void take_results();
  void hold();
  void watch_idleness();
  void watch_health();
  void watch_usage();
  void on_deadline();
  void on_all_gone();
  void finish();

  void read_status();
  bool reap();
  void terminate(Warned warned) const;
  void signal_all(int number, std::set<pid_t> spared = {}) const;
  void enter(Stage stage, Duration until_deadline);
  void note_progress(Duration patience = {});

  protocol::Launch launch_;
  const os::Cgroup& cgroup_;
  PodFiles files_{launch_};
  PodOutput output_;
  os::Pipe status_;  ///< The latest child reports on it.
  FrameReader status_frames_;

  Stage stage_ = Stage::running;
  std::optional<Clock::time_point> deadline_;
  std::optional<Clock::time_point> warning_due_;
  Clock::time_point copier_spared_until_;
  std::optional<IdleWatch> idle_watch_;
  std::optional<probes::Prober> prober_;
  sampling::Subject subject_;
  std::optional<sampling::Sampler> sampler_;  ///< From the start of the command on.

  protocol::Progress progress_;
  std::optional<Clock::time_point> progress_due_;
  Clock::time_point progress_taken_at_;

  pid_t assistant_ = 0;  ///< The child that sets up or cleans up.
  pid_t command_ = 0;    ///< Or the postProcess that has followed it.
  pid_t first_command_ = 0;
  pid_t copier_ = 0;
  bool is_supervised_ = false;  ///< `command_` is a live supervisor of containers.
  bool has_started_ = false;
  bool has_cleaned_ = false;
  bool failure_ = false;
  bool stop_asked_ = false;
  protocol::Exit exit_;
};

}  // namespace drover::runner
