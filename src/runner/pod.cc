#include "runner/pod.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <set>

#include "base/text.h"
#include "base/unix_socket.h"
#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/recipients.h"
#include "runner/redirection.h"

namespace drover::runner {
namespace {

using protocol::Cause;

constexpr char copier_frame = 'P';
constexpr char failure_frame = 'E';

/// How long what a command left in the background, such as a `tee`, has to finish by itself.
constexpr Duration linger_time = 1s;
constexpr Duration kill_interval = 20ms;
constexpr Duration copier_time = 2s;
constexpr Duration flush_interval = 250ms;
constexpr std::size_t longest_message = 800;

/// Stands in for the command of a pod that has none. Only a stop ends it.
[[noreturn]] void idle(int status) {
  ::prctl(PR_SET_NAME, idler_name);
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  ::close(status);
  while (::sigwaitinfo(&signals, nullptr) != SIGTERM) {
  }
  ::_exit(0);
}

}  // namespace

Pod::Pod(protocol::Launch launch, const os::Cgroup& cgroup)
    : launch_(std::move(launch)),
      cgroup_(cgroup),
      log_(launch_.log_path, launch_.log_cap),
      exit_{.key = launch_.key} {}

Pod::~Pod() {
  if (!launch_.script.empty()) ::unlink(launch_.script_path.c_str());
  remove_secret_files();
}

void Pod::remove_secret_files() {
  if (launch_.secrets_path.empty()) return;
  (void)os::remove_tree(std::exchange(launch_.secrets_path, {}));
}

Result<std::unique_ptr<Pod>> Pod::prepare(protocol::Launch launch, const os::Cgroup& cgroup) {
  std::unique_ptr<Pod> pod(new Pod(std::move(launch), cgroup));
  TRY(pod->make_files());
  if (!pod->launch_.door_path.empty()) TRY(pod->open_door());
  return pod;
}

Result<> Pod::open_door() {
  const mode_t usual = ::umask(0177);
  Result<Fd> door = listen_unix(launch_.door_path);
  ::umask(usual);
  door_ = TRY(std::move(door));
  os::set_nonblocking(door_.get());
  if (launch_.uid == ::geteuid() ||
      ::lchown(launch_.door_path.c_str(), launch_.uid, launch_.gid) == 0) {
    return {};
  }
  return fail_errno("cannot give a socket to the workload's owner");
}

Result<> Pod::make_files() {
  const auto give_to_owner = [&](int fd) -> Result<> {
    if (launch_.uid == ::geteuid() || ::fchown(fd, launch_.uid, launch_.gid) == 0) return {};
    return fail_errno("cannot give a file to the workload's owner");
  };
  if (launch_.make_work_dir) {
    TRY(os::make_directory(launch_.work_dir, 0700));
    const Fd directory = TRY(os::open_file(launch_.work_dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
    TRY(give_to_owner(directory.get()));
    if (!launch_.log_copy.empty()) {
      ::unlinkat(directory.get(), launch_.log_copy.c_str(), 0);
      auto copy = os::open_file_at(directory.get(), launch_.log_copy,
                                   O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
      if (copy && give_to_owner(copy->get())) log_.copy_to(std::move(*copy));
    }
  }
  if (!launch_.script.empty()) {
    const Fd script =
        TRY(os::open_file(launch_.script_path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0700));
    TRY(os::write_all(script.get(), launch_.script));
    TRY(give_to_owner(script.get()));
  }
  if (!launch_.secrets_path.empty()) {
    // The directories stay the runner's, so that a workload cannot steer what is removed.
    TRY(os::make_directory(os::parent_of(launch_.secrets_path), 0711));
    TRY(os::remove_tree(launch_.secrets_path));
    TRY(os::make_directory(launch_.secrets_path, 0711));
  }
  for (const auto& [name, value] : launch_.secret_files) {
    const Fd file = TRY(os::open_file(formatted("{}/{}", launch_.secrets_path, name),
                                      O_WRONLY | O_CREAT | O_EXCL, 0400));
    TRY(os::write_all(file.get(), value));
    TRY(give_to_owner(file.get()));
  }
  output_ = TRY(os::make_pipe());
  status_ = TRY(os::make_pipe());
  os::set_nonblocking(output_.read.get());
  os::set_nonblocking(status_.read.get());
  return give_to_owner(output_.write.get());  // Or the pod could not open /dev/stdout.
}

void Pod::start() {
  command_ = ::fork();
  if (command_ == 0) run_command();
  if (command_ < 0) {
    failure_ = true;
    exit_.exit_code = ExecFailure{}.exit_code;
    exit_.message = fail_errno("cannot start a process").value().message;
  }
  output_.write.reset();
  status_.write.reset();
  if (launch_.time_limit) deadline_ = Clock::now() + *launch_.time_limit;
  if (deadline_ && launch_.warning) warning_due_ = *deadline_ - launch_.warning_time;
}

void Pod::run_command() {
  const int status = status_.write.get();
  ::dup2(output_.write.get(), STDOUT_FILENO);
  ::dup2(output_.write.get(), STDERR_FILENO);
  const auto copier = enter_pod(launch_, cgroup_, {status}).and_then([&] {
    return redirect(launch_.redirections);
  });
  ExecFailure failure;
  if (copier) {
    if (*copier != 0)
      (void)os::write_all(status, encode_frame(copier_frame, std::to_string(*copier)));
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (launch_.arguments.empty()) idle(status);
    if (!launch_.pid_variable.empty()) {
      launch_.environment.push_back(formatted("{}={}", launch_.pid_variable, ::getpid()));
    }
    failure = exec_program(std::move(launch_.arguments), std::move(launch_.environment));
  } else {
    failure.message = copier.error().message;
  }
  (void)os::write_all(STDERR_FILENO, formatted("drover: {}\n", failure.message));
  (void)os::write_all(status,
                      encode_frame(failure_frame, failure.message.substr(0, longest_message)));
  ::_exit(failure.exit_code);
}

void Pod::stop(Cause cause, Warned warned) {
  stop_asked_ = true;
  if (stage_ == Stage::running) reap();  // A command that has just ended was not stopped.
  if (stage_ == Stage::running) exit_.cause = cause;
  if (stage_ > Stage::lingering) return;
  exit_.stopped_at = now();
  if (warned != Warned::everybody) terminate(warned);
  enter(Stage::terminating, launch_.grace_period);
}

void Pod::terminate(Warned warned) const {
  // Slurm's srun answers TERM by killing its tasks, which would then have no grace period.
  const auto sruns = launch_.steps_command.empty() ? std::set<pid_t>{} : find_sruns();
  signal_all(SIGTERM, sruns);
  signal_all(SIGCONT, sruns);
  if (!sruns.empty() && warned == Warned::nobody) signal_steps(launch_.steps_command, SIGTERM);
}

void Pod::kill() {
  stop_asked_ = true;
  if (stage_ < Stage::killing) enter(Stage::terminating, 0s);
}

void Pod::signal(const protocol::Signal& signal) const {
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
  for (const Fd* end : {&output_.read, &status_.read, &door_}) {
    if (*end) watched.push_back({end->get(), POLLIN, 0});
  }
}

std::optional<Clock::time_point> Pod::deadline() const {
  const auto next = warning_due_ ? warning_due_ : deadline_;
  if (!log_.is_behind() || stage_ == Stage::ended) return next;
  return std::min(next.value_or(Clock::time_point::max()), Clock::now() + flush_interval);
}

void Pod::postpone(Duration delay) {
  if (stage_ != Stage::running) return;
  if (deadline_) *deadline_ += delay;
  if (warning_due_) *warning_due_ += delay;
}

void Pod::advance() {
  if (stage_ < Stage::flushing) {
    const bool has_processes = reap();
    read_status();
    read_output();
    if (!has_processes) {
      finish();
    } else if (warning_due_ && Clock::now() >= *warning_due_) {
      warning_due_.reset();
      signal(*launch_.warning);
    } else if (deadline_ && Clock::now() >= *deadline_) {
      on_deadline();
    }
  }
  if (stage_ == Stage::ended) return;
  // On a full disk the exit waits for the log, unless somebody is waiting for a stop.
  const bool is_written = log_.flush();
  if (stage_ == Stage::flushing && (is_written || stop_asked_)) {
    log_.sync();
    exit_.lost_output = log_.lost();
    stage_ = Stage::ended;
  }
}

void Pod::read_status() {
  std::array<char, 1024> buffer;
  while (status_.read) {
    const auto bytes = os::read_some(status_.read.get(), buffer);
    if (!bytes) break;
    status_frames_.feed(*bytes);
    if (bytes->empty()) status_.read.reset();
  }
  while (const auto frame = status_frames_.next().value_or(std::nullopt)) {
    if (frame->channel == copier_frame) {
      copier_ = static_cast<pid_t>(parse_integer(frame->payload).value_or(0));
    } else {
      failure_ = true;
      exit_.message = frame->payload;
    }
  }
}

/// Reads once, so that endless output cannot hold up a stop. False if there was nothing.
bool Pod::read_output() {
  if (!output_.read) return false;
  std::array<char, 64U << 10U> buffer;
  const auto bytes = os::read_some(output_.read.get(), buffer);
  if (!bytes) return false;
  if (bytes->empty()) output_.read.reset();
  log_.append(*bytes);
  return true;
}

/// Collects the children that have ended. False once none is left.
bool Pod::reap() {
  for (;;) {
    int status = 0;
    const pid_t child = ::waitpid(-1, &status, WNOHANG | __WALL);
    if (child <= 0) return child == 0;
    if (child != command_ || exit_.command_ended_at) continue;
    exit_.command_ended_at = now();
    exit_.exit_code = os::exit_code_of(status);
    exit_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (stage_ == Stage::running) enter(Stage::lingering, linger_time);
  }
}

void Pod::on_deadline() {
  if (stage_ <= Stage::lingering) {
    const bool was_asked = stop_asked_;
    stop(Cause::TimeLimit);
    stop_asked_ = was_asked;
    return;
  }
  if (stage_ == Stage::terminating) copier_spared_until_ = Clock::now() + copier_time;
  // Again and again, since a process may fork between the listing and the signal.
  signal_all(SIGKILL, {Clock::now() < copier_spared_until_ ? copier_ : 0});
  enter(Stage::killing, kill_interval);
}

void Pod::signal_all(int number, std::set<pid_t> spared) const {
  // Parents first, so that a shell cannot see its child die and go on to its next command.
  std::vector<pid_t> pids = os::descendants_of(::getpid());
  const auto members = os::members_of(cgroup_.directories());
  pids.insert(pids.end(), members.begin(), members.end());
  for (const pid_t pid : pids) {
    if (spared.insert(pid).second) ::kill(pid, number);
  }
}

void Pod::enter(Stage stage, Duration until_deadline) {
  stage_ = stage;
  warning_due_.reset();
  deadline_ = Clock::now() + until_deadline;
}

void Pod::finish() {
  exit_.finished_at = now();
  exit_.out_of_memory = cgroup_.out_of_memory_kills() > 0;
  if (failure_ && exit_.cause == Cause::Exited) exit_.cause = Cause::LaunchFailed;
  // Bounded, since the pod may have handed its output to a process outside it.
  constexpr int most_reads = 64;
  for (int reads = 0; reads < most_reads && read_output(); ++reads) {
  }
  output_.read.reset();
  door_.reset();
  warning_due_.reset();
  log_.close();
  remove_secret_files();
  stage_ = Stage::flushing;
  deadline_.reset();
}

}  // namespace drover::runner
