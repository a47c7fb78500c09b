#pragma once

// The steps that srun starts in a job. They are listed in a file of the job's, one JSON line when a
// step starts and another when it ends. While it runs, a byte is locked for its first line.

#include "model/report.h"

namespace drover {

/// Running, Completed, Failed (NonZeroExit or TimeLimit) or Stopped (Cancelled). The exit code is
/// its tasks' highest. One whose srun was killed is Stopped, with no exit code and no end time.
struct StepReport : Standing {
  std::int64_t id = -1;  ///< From 0 in each attempt: the 3 of Slurm's 12.3.
  std::string name;
  std::vector<std::string> hosts;
  std::int64_t tasks = 0;
  std::int64_t cpus = 0;  ///< On all of its hosts together, as is `gpus`.
  std::int64_t gpus = 0;
};
DROVER_RECORD(StepReport, (Standing), id, name, hosts, tasks, cpus, gpus)

struct StepList {
  std::vector<StepReport> steps;
  std::int64_t total = 0;
};
DROVER_RECORD(StepList, (), steps, total)

/// The byte that is locked for the line at `offset`. Those before the first are srun's own.
constexpr std::int64_t step_lock_for(std::int64_t offset) {
  return offset + 2;
}

inline constexpr std::size_t longest_step_line = 1U << 20U;

}  // namespace drover
