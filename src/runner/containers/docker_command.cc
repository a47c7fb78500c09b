#include "runner/containers/docker_command.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/environment.h"
#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"
#include "protocol/private_dir.h"
#include "runner/containers/containers.h"
#include "runner/containers/devices.h"

namespace drover::runner::containers {
namespace {

using docker_command::Words;
using docker_command::operator+;  // NOLINT(misc-unused-using-decls): it misses operators.

// In the private directory.
constexpr std::string_view launch_name = "docker-launch.json";
constexpr std::string_view prepared_name = "docker-prepared";

// As Docker's: for a failure of its own to run a container, and for any other.
constexpr int cannot_run = 125;
constexpr int failed = 1;

constexpr int most_links = 8;
constexpr Duration longest_last_stop = 20s;  ///< The whole clean-up has 30.

std::string private_file(const protocol::Launch& launch, std::string_view name) {
  return formatted("{}/{}", launch.setup->private_dir, name);
}

std::string label_filter(const protocol::Launch& launch) {
  return formatted("--filter=label={}={}", pod_label, launch.key);
}

/// What a frontend reads, without the workload's secret variables and files.
protocol::Launch essentials_of(const protocol::Launch& launch) {
  protocol::Launch kept{.key = launch.key,
                        .uid = launch.uid,
                        .gid = launch.gid,
                        .groups = launch.groups,
                        .environment = tool_environment(launch),
                        .limits = launch.limits,
                        .setup = launch.setup};
  if (const auto visible = value_in(launch.environment, "CUDA_VISIBLE_DEVICES")) {
    set_variable(kept.environment, "CUDA_VISIBLE_DEVICES", *visible);
  }
  if (const char* host = std::getenv("DOCKER_HOST")) {
    set_variable(kept.environment, "DOCKER_HOST", host);
  }
  kept.setup->sources.clear();
  kept.setup->containers.gpus = granted_gpus(launch);
  kept.setup->containers.gpus_from_slurm = 0;
  return kept;
}

/// By the path that this was started under, so that it needs no variable and may be linked to.
Result<protocol::Launch> find_launch() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
  std::filesystem::path path(reinterpret_cast<const char*>(::getauxval(AT_EXECFN)));
  std::error_code error;
  for (int links = 0; links < most_links && !error; ++links) {
    const std::filesystem::path directory = path.parent_path();
    if (const auto text = os::read_file(directory / ".." / launch_name)) {
      return from_own_json<protocol::Launch>(*text);
    }
    path = directory / std::filesystem::read_symlink(path, error);
  }
  return fail(ErrorCode::NotFound, "this command works only within the workload that it came with");
}

/// At the first call and not in the set-up, so that a workload that makes none pays nothing.
Result<> prepare_once(const protocol::Launch& launch, Frontend& frontend) {
  const Fd mark = TRY(os::open_file(private_file(launch, prepared_name), O_WRONLY | O_CREAT));
  // Not flock: what podman leaves running could inherit that, and hold it.
  if (::lockf(mark.get(), F_LOCK, 0) != 0) return fail_errno("cannot lock a file");
  if (TRY(os::size_of(mark.get())) > 0) return {};
  TRY(frontend.prepare());
  if (frontend.is_podman()) TRY(docker_command::write_registry_settings(launch));
  return os::write_all(mark.get(), "\n");
}

Result<int> dispatch(const docker_command::Client& client, const docker_command::Line& line) {
  const std::string action = line.action();
  if (action == "build") return build(client, line);
  if (action == "ps") {
    return client.become(line.verb + Words{label_filter(client.launch)} + line.rest);
  }
  if (!is_among(action, "run create pull push login logout")) {
    return client.become(line.verb + line.rest);
  }
  docker_command::Arguments arguments = TRY(read_arguments(line));
  if (arguments.is_on("help")) return client.become(line.verb + Words{"--help"});
  if (action == "pull") return pull(client, arguments);
  if (action == "push") return push(client, arguments);
  if (action.starts_with("log")) return log_in_or_out(client, line, std::move(arguments));
  return run_or_create(client, line, std::move(arguments));
}

Result<int> obey(const docker_command::Line& line) {
  const protocol::Launch launch = TRY(find_launch());
  if (!launch.setup) return fail(ErrorCode::Internal, "the workload's settings are damaged");
  Words environment = own_variables();
  // So that it finds the program and the daemon that the clean-up will.
  for (const char* name : {"PATH", "DOCKER_HOST"}) {
    ::unsetenv(name);
    if (const auto value = value_in(launch.environment, name)) ::setenv(name, value->c_str(), 1);
  }
  const std::unique_ptr<Frontend> frontend = find_frontend(launch);
  if (!frontend) {
    const std::string& runtime = launch.setup->containers.runtime;
    return fail(ErrorCode::Unavailable,
                is_among(runtime, "podman docker")
                    ? formatted("this pool's runtime, {}, is not installed on this node", runtime)
                    : "neither podman nor Docker is installed on this node",
                "have an administrator install it, or name the image with `image:`, which "
                "Apptainer and Pyxis can run too");
  }
  TRY(prepare_once(launch, *frontend));
  return dispatch({launch, *frontend, line.global, std::move(environment)}, line);
}

}  // namespace

Result<> provide_docker(const protocol::Launch& launch) {
  const Fd file =
      TRY(os::open_file(private_file(launch, launch_name), O_WRONLY | O_CREAT | O_TRUNC));
  TRY(os::write_all(file.get(), to_json(essentials_of(launch))));
  TRY(os::make_directory(private_file(launch, "bin"), 0700));
  // A link and not a script, since /tmp may be mounted noexec.
  const std::string link = private_file(launch, "bin/docker");
  if (::symlink(launch.setup->runner_path.c_str(), link.c_str()) != 0) {
    return fail_errno("cannot make the workload's docker command");
  }
  const protocol::Setup& setup = *launch.setup;
  if (setup.containers.job_dir.empty()) return {};
  const std::string commands = protocol::commands_dir(setup.private_dir, setup.containers.job_dir);
  TRY(os::make_directory(os::parent_of(commands), 0700));
  TRY(os::make_directory(commands, 0700));
  return os::replace_file(
      commands + "/docker",
      formatted("#!/bin/sh\n[ -O {0} ] && [ ! -h {0} ] && exec {1} \"$@\"\n"
                "echo 'docker: it works only on the first node of the job' >&2\nexit {2}\n",
                shell_quote(setup.private_dir), shell_quote(link), cannot_run),
      0700);
}

void remove_dockers_containers(const protocol::Launch& launch) {
  if (!os::exists(private_file(launch, prepared_name))) return;
  const std::unique_ptr<Frontend> frontend = find_frontend(launch);
  if (!frontend) return;
  if (!frontend->is_podman()) {
    // A daemon's containers are not among the pod's processes, so they have had no TERM yet.
    const std::string running =
        frontend->run({"ps", "--quiet", label_filter(launch)}).value_or(ToolEnd{}).output;
    const auto patience =
        std::chrono::ceil<std::chrono::seconds>(std::min(launch.grace_period, longest_last_stop));
    Words stop{"stop", "-t", std::to_string(patience.count())};
    for (const std::string_view id : split(trim(running), '\n')) stop.emplace_back(id);
    if (!trim(running).empty()) (void)frontend->run(std::move(stop));
  }
  frontend->remove_containers();
}

std::optional<int> run_as_docker(const std::vector<std::string>& words) {
  if (words.empty() || split(words.front(), '/').back() != "docker") return std::nullopt;
  const Result<docker_command::Line> line =
      docker_command::read_line({words.begin() + 1, words.end()});
  const Result<int> status = line.and_then(obey);
  if (status) return *status;
  (void)os::write_all(STDERR_FILENO, formatted("docker: {}\n", describe(status.error())));
  return !line || is_among(line->action(), "run create") ? cannot_run : failed;
}

}  // namespace drover::runner::containers
