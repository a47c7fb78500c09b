#include "runner/kubernetes/container.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/environment.h"
#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "protocol/termination_message.h"
#include "runner/containers/inside_program.h"
#include "runner/quoting.h"

namespace drover::runner::kubernetes {
namespace {

constexpr Duration callers_time = 1500ms;
constexpr Duration callers_interval = 20ms;

Result<Fd> lock_callers(int kind) {
  Fd file = TRY(os::open_file(private_path(callers_name), O_RDWR | O_CREAT, 0666));
  ::fchmod(file.get(), 0666);  // Another container may have another user.
  if (::flock(file.get(), kind | LOCK_NB) != 0) {
    return fail(ErrorCode::Unavailable, "the pod is ending");
  }
  return file;
}

}  // namespace

std::string private_path(std::string_view name) {
  return formatted("{}/{}", contract::private_dir, name);
}

std::string inputs_mark() {
  return formatted("{}/.inputs", contract::own_dir);
}

Result<contract::RolePlan> read_plan() {
  auto plan = TRY(
      os::read_file(std::string(contract::plan_path)).and_then(from_own_json<contract::RolePlan>));
  if (std::optional<protocol::RunPlan>& run = plan.launch.run) {
    const int rank = static_cast<int>(own_rank());
    run->reads_results = run->reads_results && run->rank == rank;
    run->rank = rank;
    // A later pod's own directory ends with it, so there is nothing to tidy.
    run->works = run->works && (rank == 0 || !run->meeting.empty());
  }
  return plan;
}

std::size_t own_rank() {
  return static_cast<std::size_t>(
      std::max<std::int64_t>(parse_integer(variable("DROVER_RANK")).value_or(0), 0));
}

protocol::Launch launch_here(protocol::Launch launch) {
  launch.uid = ::geteuid();
  launch.gid = ::getegid();
  launch.environment = containers::image_environment();
  const mode_t mask = ::umask(0);
  ::umask(mask);
  if (launch.key.empty()) launch.umask = static_cast<int>(mask);
  if (launch.work_dir.empty()) {
    std::error_code error;
    launch.work_dir = std::filesystem::current_path(error);
    if (error) launch.work_dir = "/";
  }
  if (!launch.setup) launch.setup.emplace();
  launch.setup->private_dir = private_path("main");
  launch.setup->runner_path = contract::runner_path;
  launch.setup->own_dir = contract::own_dir;
  launch.setup->runner_makes_own_dir = false;
  launch.setup->containers = {};
  return launch;
}

bool is_on_kubernetes(const protocol::Launch& launch) {
  return launch.setup && launch.setup->runner_path == contract::runner_path;
}

Result<> make_work_dir() {
  return os::make_directory(std::string(contract::work_dir), 0777);
}

std::vector<pid_t> container_processes() {
  // A pod's containers may share their processes' ids, but never their cgroups.
  const auto cgroups_of = [](pid_t pid) {
    return os::read_file(formatted("/proc/{}/cgroup", pid)).value_or("");
  };
  const std::string own = cgroups_of(::getpid());
  std::vector<pid_t> pids =
      os::parse_pids(join(os::list_directory("/proc").value_or(std::vector<std::string>()), " "));
  std::erase_if(pids, [&](pid_t pid) { return cgroups_of(pid) != own; });
  std::ranges::sort(pids);
  return pids;
}

std::vector<std::string> command_line_of(pid_t pid) {
  const std::string line = os::read_file(formatted("/proc/{}/cmdline", pid)).value_or("");
  const auto words = split(line, '\0');
  return {words.begin(), words.end()};
}

bool is_main_runner(pid_t pid) {
  const std::vector<std::string> words = command_line_of(pid);
  return words.size() > 2 && words[1] == contract::option && words[2] == contract::part::main;
}

Result<Fd> join_callers() {
  Fd file = TRY(lock_callers(LOCK_SH));
  ::futimens(file.get(), nullptr);
  return file;
}

Result<Fd> shut_out_callers() {
  return lock_callers(LOCK_EX);
}

void await_callers() {
  const auto due = std::chrono::steady_clock::now() + callers_time;
  while (!shut_out_callers() && std::chrono::steady_clock::now() < due) {
    std::this_thread::sleep_for(callers_interval);
  }
}

void publish(const protocol::Progress& progress) {
  (void)os::replace_file(private_path(progress_name), to_json(progress), 0644);
}

void complain(const Error& error) {
  (void)os::write_all(STDERR_FILENO, formatted("drover: {}\n", one_line(error)));
}

void record_exit(protocol::Exit exit) {
  exit.lost_output = 0;  // Only the copy has a cap.
  const auto file = os::open_file("/dev/termination-log", O_WRONLY | O_TRUNC);
  if (file) (void)os::write_all(file->get(), contract::termination_message_of(std::move(exit)));
}

int give_up(const Error& error, int exit_code) {
  complain(error);
  record_exit({.cause = protocol::Cause::LaunchFailed,
               .exit_code = exit_code,
               .message = one_line(error),
               .finished_at = now()});
  return exit_code;
}

}  // namespace drover::runner::kubernetes
