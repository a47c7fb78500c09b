#include "runner/pod_child.h"

#include <sys/prctl.h>

#include <csignal>

#include "base/frame.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/containers/containers.h"
#include "runner/containers/inside_program.h"
#include "runner/quoting.h"
#include "runner/redirection.h"
#include "runner/runs/runs.h"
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
  if (child.results >= 0) kept.push_back(child.results);
  const Result<> entered = enter_pod(child.launch, child.cgroup, std::move(kept));
  if (!entered) give_up(child, ExecFailure{.message = entered.error().message});
}

/// For when the working directory may not be there.
void enter_anywhere(const PodChild& child) {
  std::string work_dir = std::exchange(child.launch.work_dir, "/");
  enter(child);
  child.launch.work_dir = std::move(work_dir);
}

/// For the pod's first child, which makes a run's directory.
void enter_first(const PodChild& child) {
  if (!runs::has_run_directory(child.launch) || child.launch.run->is_laid_out) return enter(child);
  enter_anywhere(child);
  os::reset_signals();  // It may have to wait for another pod.
  if (const Result<> made = runs::lay_out(child.launch); !made) give_up(child, made.error());
  if (::chdir(child.launch.work_dir.c_str()) != 0) {
    give_up(child, fail_errno("cannot enter the run's directory").value());
  }
}

void go_to_start(const PodChild& child) {
  const std::optional<protocol::RunPlan>& plan = child.launch.run;
  if (!plan || plan->start_in.empty() || ::chdir(plan->start_in.c_str()) == 0) return;
  give_up(child, fail_errno("cannot enter the directory of startIn").value());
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
      .post_process_began = [&] { tell(child, status_frame::post_process); },
      .command_ended =
          [&](int exit_code, int signal) {
            tell(child, status_frame::ended, formatted("{} {}", exit_code, signal));
          }};
  ::_exit(containers::supervise(child.launch, std::move(outputs), child.results, reports));
}

}  // namespace

void run_set_up(const PodChild& child) {
  enter_first(child);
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
  if (launch.setup) {
    enter(child);
  } else {
    enter_first(child);
  }
  const bool gives_results = child.results >= 0 && !has_post_process(launch);
  if (gives_results) ::dup2(child.results, STDOUT_FILENO);
  const Result<pid_t> copier = redirect(launch.redirections, gives_results);
  if (!copier) give_up(child, ExecFailure{.message = copier.error().message});
  if (*copier != 0) tell(child, status_frame::copier, std::to_string(*copier));
  go_to_start(child);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (launch.has_containers()) run_containers(child);
  if (launch.arguments.empty()) idle(child.status);
  if (!launch.pid_variable.empty()) {
    launch.environment.push_back(formatted("{}={}", launch.pid_variable, ::getpid()));
  }
  give_up(child, exec_program(std::move(launch.arguments), std::move(launch.environment)));
}

void run_post_process(const PodChild& child) {
  protocol::Launch& launch = child.launch;
  enter(child);
  go_to_start(child);
  ::dup2(child.results, STDOUT_FILENO);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  auto arguments = containers::arguments_for({.text = launch.run->post_process});
  if (!arguments) give_up(child, arguments.error());
  give_up(child, exec_program(std::move(*arguments), std::move(launch.environment)));
}

void run_clean_up(const PodChild& child) {
  enter_anywhere(child);  // The pod may have removed its directory.
  ::prctl(PR_SET_NAME, "pod-cleanup");
  take_usual_signals();
  if (has_clean_up(child.launch)) {
    protocol::Launch elsewhere = child.launch;
    elsewhere.work_dir = "/";
    clean_up(elsewhere);
  }
  if (child.launch.run) {
    const runs::Findings findings = runs::tidy(child.launch, child.ending);
    for (const std::string& text : findings.warnings) tell(child, status_frame::warning, text);
    if (!findings.fault.empty()) tell(child, status_frame::fault, findings.fault);
  }
  ::_exit(0);
}

}  // namespace drover::runner
