#pragma once

// What a launch's RunPlan asks for on the disk. All of it runs in a child of the runner that has
// the owner's rights.

#include <string>
#include <vector>

#include "base/result.h"
#include "protocol/messages.h"

namespace drover::runner::runs {

/// Whether the launch's `work_dir` is there only after `lay_out`.
inline bool has_run_directory(const protocol::Launch& launch) {
  return launch.run && !launch.run->shared_dir.empty();
}

/// Makes the run's directory and fills it, or waits for rank 0 to. What an earlier attempt left
/// there goes, unless that attempt was cut short or reported a checkpoint.
Result<> lay_out(const protocol::Launch& launch);

struct Findings {
  std::vector<std::string> warnings;
  std::string fault;  ///< Why the run must count as failed.
};

/// For when the pod's processes have gone. After a success it takes away what the run only
/// borrowed, and what `outputs` does not match.
Findings tidy(const protocol::Launch& launch, const protocol::Exit& ending);

}  // namespace drover::runner::runs
