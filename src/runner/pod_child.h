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
inline constexpr char post_process = 'Q';  ///< It has begun in a container.
inline constexpr char warning = 'W';       ///< From the clean-up, for the Exit.
inline constexpr char fault = 'F';         ///< The same.
}  // namespace status_frame

/// A child just after the fork.
struct PodChild {
  protocol::Launch& launch;
  const os::Cgroup& cgroup;
  std::vector<int> outputs;  ///< As PodOutput::inlets.
  int status = -1;
  int results = -1;              ///< As PodOutput::results_inlet.
  const protocol::Exit& ending;  ///< As far as it is known.
};

inline bool has_post_process(const protocol::Launch& launch) {
  return launch.run && launch.run->reads_results && !launch.run->post_process.empty();
}

[[noreturn]] void run_set_up(const PodChild& child);
[[noreturn]] void run_command(const PodChild& child);
[[noreturn]] void run_post_process(const PodChild& child);
[[noreturn]] void run_clean_up(const PodChild& child);

}  // namespace drover::runner
