#pragma once

// The runner's children that begin a pod's stages, and what they tell it.

#include "os/cgroup.h"
#include "protocol/messages.h"

namespace drover::runner {

/// The frames on a child's status pipe.
namespace status_frame {
inline constexpr char copier = 'P';    ///< Its pid.
inline constexpr char failure = 'E';   ///< Why the stage could not do its work.
inline constexpr char progress = 'G';  ///< Of the set-up.
inline constexpr char started = 'S';   ///< A container's command has. On the host, the pipe closes.
inline constexpr char ended = 'D';     ///< A container's command has: "EXIT_CODE SIGNAL".
}  // namespace status_frame

/// A child just after the fork.
struct PodChild {
  protocol::Launch& launch;
  const os::Cgroup& cgroup;
  std::vector<int> outputs;  ///< As PodOutput::inlets.
  int status = -1;
};

[[noreturn]] void run_set_up(const PodChild& child);
[[noreturn]] void run_command(const PodChild& child);
[[noreturn]] void run_clean_up(const PodChild& child);

}  // namespace drover::runner
