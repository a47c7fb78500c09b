#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"

namespace drover {

/// How long an attempt ran, and under what time limit.
struct RunTime {
  Duration length{};
  std::optional<Duration> limit;
};
DROVER_RECORD(RunTime, (), length, limit)

/// What the scheduler has learnt of one user in one project.
struct Habit {
  std::string project;
  std::string user;
  double recent_use = 0;  ///< In seconds of the whole cluster, decayed up to `at`.
  TimePoint at;
  std::vector<RunTime> run_times;  ///< The latest is last.
};
DROVER_RECORD(Habit, (), project, user, recent_use, at, run_times)

}  // namespace drover
