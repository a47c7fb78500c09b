// The first processes of the containers that run no command: the set-up's and the visitor's.

#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "os/signals.h"
#include "runner/kubernetes/container.h"
#include "runner/kubernetes/parts.h"
#include "runner/kubernetes/peers.h"
#include "runner/runs/runs.h"
#include "runner/sources/sources.h"
#include "runner/tool.h"

namespace drover::runner::kubernetes {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration file_interval = 50ms;
constexpr Duration name_interval = 250ms;
constexpr Duration progress_interval = 1s;

/// A cluster's DNS may remember for 30 s that a name was missing.
constexpr Duration names_time = 2min;

/// Short, since a volume that one node has cannot be given to a pod on another.
constexpr Duration visitors_patience = 20s;
constexpr int visitors_interval_ms = 500;

void await_file(const std::string& path, std::string message) {
  if (!os::exists(path)) publish({.message = std::move(message)});
  while (!os::exists(path)) std::this_thread::sleep_for(file_interval);
}

/// A program that needs no names still runs on a cluster without them.
void await_names(const std::vector<std::string>& hosts) {
  const auto due = Clock::now() + names_time;
  for (const std::string& host : hosts) {
    if (resolves(host)) continue;
    publish({.message = "Waiting for the cluster's DNS to know " + host});
    while (!resolves(host)) {
      if (Clock::now() >= due) {
        return complain({.message = formatted("the cluster's DNS does not know the pod {} after {}",
                                              host, format_duration(names_time))});
      }
      std::this_thread::sleep_for(name_interval);
    }
  }
}

Result<> check_tool(const protocol::Launch& launch, const protocol::Source& source) {
  const std::string_view tool = source.git ? "git" : "curl";
  if ((!source.git && !source.s3) || os::exists(source.path) || find_tool(launch, tool)) return {};
  return fail(
      ErrorCode::Unsupported,
      formatted("data source {}: the image that fetches it has no {}", source.name, tool),
      formatted("use an image that has {}, or ask an administrator for the pool's sourcesImage",
                tool));
}

Result<> fetch_sources(const contract::RolePlan& plan) {
  protocol::Launch launch = launch_here(plan.launch);
  if (!launch.setup) return {};
  protocol::Setup& setup = *launch.setup;
  for (const protocol::Source& source : setup.sources) TRY(check_tool(launch, source));
  setup.private_dir = private_path("sources");
  TRY(os::make_directory(setup.private_dir, 0700));
  setup.containers.list.resize(1);  // It is the mounts of containers that make a copy read-only.
  // The workload's user may be another.
  if (plan.has_sources_container) ::umask(0);
  Clock::time_point next_progress;
  return sources::fetch(launch, [&](std::string_view text) {
    if (Clock::now() < next_progress) return;
    next_progress = Clock::now() + progress_interval;
    publish({.message = printable(text)});
  });
}

/// Does `work` in a child, since a container's first process is spared every signal that it does
/// not ask for. Gives the container's exit code.
int supervise(const std::function<Result<>()>& work, std::optional<Duration> time_limit) {
  os::Signals signals{SIGCHLD, SIGTERM, SIGINT, SIGQUIT};
  const pid_t child = ::fork();
  if (child < 0) return give_up(fail_errno("cannot start a process").value());
  if (child == 0) {
    const Result<> done = work();
    ::_exit(done ? 0 : give_up(done.error()));
  }
  const auto due = time_limit ? Clock::now() + *time_limit : Clock::time_point::max();
  while (Clock::now() < due) {
    pollfd watched{signals.fd(), POLLIN, 0};
    ::poll(&watched, 1, 1000);
    while (const auto number = signals.take()) {
      if (number == SIGCHLD) continue;
      ::kill(child, SIGKILL);
      return 128 + *number;
    }
    int status = 0;
    if (::waitpid(child, &status, WNOHANG) == child) return os::exit_code_of(status);
  }
  ::kill(child, SIGKILL);
  return give_up(
      {.message = formatted(
           "its data did not arrive within {}, which is the server's limits.setupTime; check that "
           "its node can reach their servers, or ask an administrator for more time",
           format_duration(time_limit.value_or(0s)))});
}

int supervise_fetch(const contract::RolePlan& plan) {
  const std::optional<protocol::Setup>& setup = plan.launch.setup;
  if (!setup || setup->sources.empty()) return 0;
  return supervise([&] { return fetch_sources(plan); },
                   setup->time_limit > 0s ? std::optional(setup->time_limit) : std::nullopt);
}

/// Here and not in the main container, since the workload's other containers begin there too.
Result<> lay_out_run(const contract::RolePlan& plan) {
  if (!runs::has_run_directory(plan.launch)) return {};
  ::umask(0);  // Those may have other users.
  return runs::lay_out({.work_dir = plan.run_dir, .run = plan.launch.run});
}

Result<> await_start(const contract::RolePlan& plan) {
  TRY(make_work_dir());
  if (plan.needs_inputs) await_file(inputs_mark(), "Receiving its inputs");
  if (plan.has_gate) await_file(private_path(gate_name), "Waiting for its other pods");
  if (plan.hosts.size() > 1) await_names(plan.hosts);
  TRY(lay_out_run(plan));
  await_callers();
  return {};
}

}  // namespace

int run_setup() {
  const Result<contract::RolePlan> plan = read_plan();
  if (!plan) return give_up(plan.error());
  const int exit_code = supervise([&] { return await_start(*plan); }, std::nullopt);
  return exit_code != 0 || plan->has_sources_container ? exit_code : supervise_fetch(*plan);
}

int run_sources() {
  const Result<contract::RolePlan> plan = read_plan();
  return plan ? supervise_fetch(*plan) : give_up(plan.error());
}

int run_visit() {
  os::Signals signals{SIGTERM, SIGINT, SIGQUIT};
  std::optional<TimePoint> joined_at;
  auto used_at = Clock::now();
  for (;;) {
    pollfd watched{signals.fd(), POLLIN, 0};
    if (::poll(&watched, 1, visitors_interval_ms) > 0) return 0;
    const auto latest = os::modified_at(private_path(callers_name));
    if (std::exchange(joined_at, latest) != latest) used_at = Clock::now();
    if (Clock::now() < used_at + visitors_patience) continue;
    Result<Fd> lock = shut_out_callers();
    if (!lock && lock.error().code == ErrorCode::Unavailable) {
      used_at = Clock::now();
      continue;
    }
    if (lock) lock->release();  // It is held to the very end.
    return 0;
  }
}

}  // namespace drover::runner::kubernetes
