#include "runner/pod_child.h"

#include <sys/prctl.h>

#include <csignal>

#include "base/frame.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/containers/containers.h"
#include "runner/quoting.h"
#include "runner/redirection.h"
#include "runner/setup.h"

namespace drover::runner {
namespace {

constexpr std::size_t longest_message = 800;

void tell(const PodChild& child, char channel, std::string_view text = {}) {
  (void)os::write_all(child.status, encode_frame(channel, text.substr(0, longest_message)));
}

void tell_failure(const PodChild& child, std::string_view message) {
  (void)os::write_all(STDERR_FILENO, formatted("drover: {}\n", message));
  tell(child, status_frame::failure, message);
}

[[noreturn]] void give_up(const PodChild& child, const ExecFailure& failure) {
  tell_failure(child, failure.message);
  ::_exit(failure.exit_code);
}

[[noreturn]] void give_up(const PodChild& child, const Error& error) {
  give_up(child, ExecFailure{.message = one_line(error)});
}

void enter(const PodChild& child) {
  ::dup2(child.outputs[0], STDOUT_FILENO);
  ::dup2(child.outputs[0], STDERR_FILENO);
  std::vector<int> kept(child.outputs.begin() + 1, child.outputs.end());
  kept.push_back(child.status);
  const Result<> entered = enter_pod(child.launch, child.cgroup, std::move(kept));
  if (!entered) give_up(child, ExecFailure{.message = entered.error().message});
}

/// A write to a tool that has gone is an error, and not the end.
void take_usual_signals() {
  os::reset_signals();
  std::signal(SIGPIPE, SIG_IGN);
}

sigset_t block_all_signals() {
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  return signals;
}

/// Stands in for the command of a pod that has none. Only a stop ends it.
[[noreturn]] void idle(int status) {
  ::prctl(PR_SET_NAME, idler_name);
  const sigset_t signals = block_all_signals();
  ::close(status);
  while (::sigwaitinfo(&signals, nullptr) != SIGTERM) {
  }
  ::_exit(0);
}

[[noreturn]] void run_containers(const PodChild& child) {
  std::vector<Fd> outputs(child.outputs.size());
  for (std::size_t i = 1; i < outputs.size(); ++i) outputs[i].reset(child.outputs[i]);
  const containers::Reports reports{
      .started = [&] { tell(child, status_frame::started); },
      .failed_to_start = [&](std::string_view why) { tell_failure(child, why); },
      .command_ended =
          [&](int exit_code, int signal) {
            tell(child, status_frame::ended, formatted("{} {}", exit_code, signal));
          }};
  ::_exit(containers::supervise(child.launch, std::move(outputs), reports));
}

}  // namespace

void run_set_up(const PodChild& child) {
  enter(child);
  ::prctl(PR_SET_NAME, "pod-setup");
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  take_usual_signals();
  const Result<> done = set_up(
      child.launch, [&](std::string_view text) { tell(child, status_frame::progress, text); });
  if (!done) give_up(child, done.error());
  ::_exit(0);
}

void run_command(const PodChild& child) {
  protocol::Launch& launch = child.launch;
  if (launch.has_containers()) block_all_signals();
  enter(child);
  const Result<pid_t> copier = redirect(launch.redirections);
  if (!copier) give_up(child, ExecFailure{.message = copier.error().message});
  if (*copier != 0) tell(child, status_frame::copier, std::to_string(*copier));
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (launch.has_containers()) run_containers(child);
  if (launch.arguments.empty()) idle(child.status);
  if (!launch.pid_variable.empty()) {
    launch.environment.push_back(formatted("{}={}", launch.pid_variable, ::getpid()));
  }
  give_up(child, exec_program(std::move(launch.arguments), std::move(launch.environment)));
}

void run_clean_up(const PodChild& child) {
  child.launch.work_dir = "/";  // The pod may have removed its own.
  enter(child);
  ::prctl(PR_SET_NAME, "pod-cleanup");
  take_usual_signals();
  clean_up(child.launch);
  ::_exit(0);
}

}  // namespace drover::runner
