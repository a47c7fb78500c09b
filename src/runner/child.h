#pragma once

// What runs between fork and exec in a process of a pod.

#include "os/cgroup.h"
#include "protocol/messages.h"

namespace drover::runner {

// What the runner's own processes in a pod are called.
inline constexpr const char* copier_name = "pod-copier";
inline constexpr const char* exec_name = "pod-exec";
inline constexpr const char* idler_name = "pod-idle";

/// Joins the pod's cgroups, leaves the runner's session, and takes on the pod's host name and the
/// owner's rights, umask and working directory. It keeps the standard descriptors and `kept`.
Result<> enter_pod(const protocol::Launch& launch, const os::Cgroup& cgroup, std::vector<int> kept);

/// Why a program did not start, with the exit code that a shell would give.
struct ExecFailure {
  int exit_code = 126;
  std::string message;
};

/// Becomes the program, found by the PATH in `environment`. Returns only if that fails.
ExecFailure exec_program(std::vector<std::string> arguments, std::vector<std::string> environment);

/// Becomes the program at that path, with the runner's own environment, or says why not and exits.
[[noreturn]] void become_program(std::vector<std::string> arguments);

/// Returns once this process, a subreaper, has no children.
void kill_descendants();

}  // namespace drover::runner
