// A Pod's dealings with its runner and its processes. pod_stages.cc says what follows what.

#include "runner/pod.h"

#include <sys/wait.h>

#include <array>
#include <csignal>

#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/containers/containers.h"
#include "runner/containers/supervisor_signal.h"
#include "runner/expansion.h"
#include "runner/quoting.h"
#include "runner/recipients.h"
#include "runner/sampling/gpu_reader.h"

namespace drover::runner {
namespace {

constexpr Duration flush_interval = 250ms;

/// For a pull that is stopped to let go of its locks and files.
constexpr Duration setup_grace_period = 2s;

}  // namespace

Pod::Pod(protocol::Launch launch, const os::Cgroup& cgroup)
    : launch_(std::move(launch)),
      cgroup_(cgroup),
      subject_{.memory_cgroup = cgroup.memory_directory(),
               .cpu_cgroup = cgroup.cpu_time_directory()},
      exit_{.key = launch_.key} {
  if (!launch_.setup) return;
  subject_.outsiders_variable = formatted("{}={}", protocol::pod_variable, launch_.key);
  subject_.outsiders_sign = containers::docker_daemon_file(launch_);
}

Result<std::unique_ptr<Pod>> Pod::prepare(protocol::Launch launch, const os::Cgroup& cgroup) {
  std::unique_ptr<Pod> pod(new Pod(std::move(launch), cgroup));
  TRY(pod->files_.make());
  TRY(pod->output_.open(pod->launch_, pod->files_));
  pod->status_ = TRY(os::make_pipe());
  if (!pod->launch_.expands) return pod;
  // Not an error of this function's, since another try would end alike.
  if (const Result<> expanded = expand_variables(pod->launch_); !expanded) {
    pod->failure_ = true;
    pod->exit_.exit_code = ExecFailure{}.exit_code;
    pod->exit_.message = one_line(expanded.error());
    pod->output_.say(pod->exit_.message);
  }
  return pod;
}

void Pod::stop(protocol::Cause cause, Warned warned) {
  stop_asked_ = true;
  if (stage_ == Stage::running) reap();  // A command that has just ended was not stopped.
  if (stage_ <= Stage::running) exit_.cause = cause;
  if (stage_ > Stage::lingering) return;
  exit_.stopped_at = now();
  if (sampler_) exit_.used = sampler_->used();
  if (warned != Warned::everybody || is_supervised_) terminate(warned);
  enter(Stage::terminating,
        stage_ == Stage::setting_up ? setup_grace_period : launch_.grace_period);
}

void Pod::terminate(Warned warned) const {
  if (is_supervised_) {
    // A runtime would pass TERM on too, or die of it and take the container's grace period along.
    ::kill(command_, SIGTERM);
    ::kill(command_, SIGCONT);
    for (const pid_t pid : find_processes_named(exec_name)) ::kill(pid, SIGTERM);
    return;
  }
  // Slurm's srun answers TERM by killing its tasks, which would then have no grace period.
  const auto sruns =
      launch_.steps_command.empty() ? std::set<pid_t>{} : find_processes_named("srun");
  signal_all(SIGTERM, sruns);
  signal_all(SIGCONT, sruns);
  if (!sruns.empty() && warned == Warned::nobody) signal_steps(launch_.steps_command, SIGTERM);
}

void Pod::kill() {
  stop_asked_ = true;
  if (stage_ < Stage::killing) enter(Stage::terminating, 0s);
}

void Pod::signal(const protocol::Signal& signal) const {
  if (command_ <= 0 || stage_ >= Stage::cleaning) return;
  if (is_supervised_) return containers::pass_signal(command_, signal);
  if (signal.to == protocol::Recipients::Steps && !launch_.steps_command.empty()) {
    return signal_steps(launch_.steps_command, signal.number);
  }
  const std::vector<pid_t> found = find_recipients(signal.to, command_);
  for (const pid_t pid : std::set(found.begin(), found.end())) {
    // So srun can tell a signal for itself alone, which it passes on, from one that its tasks have.
    if (signal.to == protocol::Recipients::Command) {
      ::sigqueue(pid, signal.number, {});
    } else {
      ::kill(pid, signal.number);
    }
  }
}

void Pod::add_watched(std::vector<pollfd>& watched) const {
  output_.add_watched(watched);
  if (sampler_) sampler_->add_watched(watched);
  for (const int fd : {status_.read.get(), door()}) {
    if (fd >= 0) watched.push_back({fd, POLLIN, 0});
  }
}

std::optional<Clock::time_point> Pod::deadline() const {
  auto next = warning_due_ ? warning_due_ : deadline_;
  const auto consider = [&](Clock::time_point due) { next = std::min(next.value_or(due), due); };
  if (output_.is_behind() && stage_ != Stage::ended) consider(Clock::now() + flush_interval);
  if (progress_due_) consider(*progress_due_);
  if (sampler_ && sampler_->deadline() != Clock::time_point::max()) consider(sampler_->deadline());
  if (idle_watch_) consider(idle_watch_->next_look());
  if (const auto due = prober_ ? prober_->deadline() : std::nullopt) consider(*due);
  return next;
}

void Pod::postpone(Duration delay) {
  if (stage_ > Stage::holding) return;
  if (deadline_) *deadline_ += delay;
  if (warning_due_) *warning_due_ += delay;
}

void Pod::advance() {
  if (stage_ < Stage::flushing) {
    // First, since with no process left nothing would wake the runner after the hold.
    if (stage_ == Stage::holding && Clock::now() >= *deadline_) on_deadline();
    const bool has_processes = reap();
    output_.read();
    if (!has_processes && stage_ != Stage::holding) {
      on_all_gone();
    } else if (warning_due_ && Clock::now() >= *warning_due_) {
      warning_due_.reset();
      signal(*launch_.warning);
    } else if (deadline_ && Clock::now() >= *deadline_) {
      on_deadline();
    } else if (idle_watch_ && Clock::now() >= idle_watch_->next_look()) {
      watch_idleness();
    }
    if (stage_ == Stage::running) watch_health();
    watch_usage();
  }
  if (stage_ == Stage::ended) return;
  // On a full disk the exit waits for the log, unless somebody is waiting for a stop.
  const bool is_written = output_.flush();
  if (stage_ == Stage::flushing && (is_written || stop_asked_)) {
    output_.sync();
    exit_.lost_output = output_.lost();
    stage_ = Stage::ended;
  }
}

void Pod::note_progress(Duration patience) {
  progress_due_ = progress_taken_at_ + patience;
}

std::optional<protocol::Progress> Pod::take_progress() {
  if (!progress_due_ || Clock::now() < *progress_due_) return std::nullopt;
  progress_due_.reset();
  progress_taken_at_ = Clock::now();
  return progress_;
}

std::vector<protocol::Sample> Pod::take_samples() {
  return sampler_ ? sampler_->take_samples() : std::vector<protocol::Sample>();
}

void Pod::read_status() {
  std::array<char, 1024> buffer;
  while (status_.read) {
    const auto bytes = os::read_some(status_.read.get(), buffer);
    if (!bytes) break;
    status_frames_.feed(*bytes);
    if (!bytes->empty()) continue;
    status_.read.reset();
    has_started_ = has_started_ || (command_ > 0 && !launch_.has_containers());
  }
  while (const auto frame = status_frames_.next().value_or(std::nullopt)) on_status(*frame);
}

/// Collects the children that have ended, each after what it had to say. False once none is left.
bool Pod::reap() {
  for (;;) {
    int status = 0;
    rusage usage{};
    const pid_t child = ::wait4(-1, &status, WNOHANG | __WALL, &usage);
    read_status();
    if (child <= 0) {
      const bool has_command = command_ > 0 && !exit_.command_ended_at;
      return child == 0 && (has_command || !sampling::has_only_gpu_readers());
    }
    if (sampling::forget_gpu_reader(child)) continue;
    if (sampler_) sampler_->on_child_ended(usage);
    on_child_ended(child, status);
  }
}

void Pod::signal_all(int number, std::set<pid_t> spared) const {
  // Parents first, so that a shell cannot see its child die and go on to its next command.
  std::vector<pid_t> pids = os::descendants_of(::getpid());
  const auto members = os::members_of(cgroup_.directories());
  pids.insert(pids.end(), members.begin(), members.end());
  for (const pid_t pid : pids) {
    if (spared.insert(pid).second && !sampling::is_gpu_reader(pid)) ::kill(pid, number);
  }
}

void Pod::enter(Stage stage, Duration until_deadline) {
  stage_ = stage;
  warning_due_.reset();
  idle_watch_.reset();
  prober_.reset();
  deadline_ = Clock::now() + until_deadline;
}

}  // namespace drover::runner
