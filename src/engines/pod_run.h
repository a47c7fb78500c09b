#pragma once

#include "engines/pod_environment.h"
#include "protocol/messages.h"

namespace drover::engines {

/// Where a pod sees its workload's own directory, and what names its attempt there.
struct RunPlace {
  std::string own_dir;
  bool runner_makes_own_dir = false;
  std::string meeting;  ///< No other start of these pods has it. Empty if they share no directory.
};

/// Gives the launch a RunPlan, if it is a sweep's or has `outputs`. For a sweep, its `work_dir`
/// must be Home::run_in of `own_dir`. It reads the launch's redirections.
void add_run(const AttemptView& attempt, std::size_t rank, const RunPlace& place,
             protocol::Launch& launch);

/// The relative paths that shell code plainly sends output to, with > or tee.
std::vector<std::string> paths_written_by(std::string_view code);

}  // namespace drover::engines
