#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/containers/docker_command.h"

namespace drover::runner::containers::docker_command {
namespace {

/// Such a variable would lead the client to containers that the pod's end does not find.
bool steers_the_client(std::string_view entry) {
  return std::ranges::any_of(
      split("XDG_ CONTAINER_HOST= CONTAINER_CONNECTION= CONTAINERS_ STORAGE_DRIVER= STORAGE_OPTS= "
            "_CONTAINERS_ DOCKER_HOST= DOCKER_CONTEXT= NOTIFY_SOCKET= NVIDIA_VISIBLE_DEVICES=",
            ' '),
      [&](std::string_view start) { return entry.starts_with(start); });
}

}  // namespace

Invocation Client::command(const Words& words) const {
  Invocation invocation = frontend.command(global + words);
  Words& all = invocation.environment;
  for (const std::string& entry : environment) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string::npos || steers_the_client(entry)) continue;
    const std::string name = entry.substr(0, equals);
    if (to_lower(name).ends_with("_proxy") || !value_in(all, name)) {
      set_variable(all, name, entry.substr(equals + 1));
    }
  }
  if (frontend.is_podman()) {
    set_variable(all, "CONTAINERS_REGISTRIES_CONF", registry_settings_file(launch));
    if (!value_in(all, "BUILDAH_FORMAT")) set_variable(all, "BUILDAH_FORMAT", "docker");
  }
  return invocation;
}

Result<ToolEnd> Client::ask(const Words& words, const TellProgress& on_line) const {
  Invocation invocation = command(words);
  return run_tool({.arguments = std::move(invocation.arguments),
                   .environment = std::move(invocation.environment),
                   .on_line = on_line});
}

Result<int> Client::call(const Words& words) const {
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) {
    (void)os::write_all(STDERR_FILENO, formatted("docker: {}\n", become(words).value().message));
    ::_exit(ExecFailure{}.exit_code);
  }
  int status = 0;
  if (::waitpid(child, &status, 0) < 0) return fail_errno("cannot wait for a process");
  return os::exit_code_of(status);
}

Failure Client::become(const Words& words) const {
  Invocation invocation = command(words);
  return fail(
      ErrorCode::Unavailable,
      exec_program(std::move(invocation.arguments), std::move(invocation.environment)).message);
}

}  // namespace drover::runner::containers::docker_command
