#pragma once

// The scheduler's verdicts, in words.

#include "model/phase.h"
#include "scheduler/obstacle.h"

namespace drover::control {

/// Why a workload is pending, worked out when asked.
struct Explanation {
  Reason reason = Reason::Resources;
  std::string message;
  std::optional<TimePoint> expected_start;
  bool is_hopeless = false;  ///< No amount of waiting helps: it or the rules must change.
};

/// `last_setback` is the reason with which it became pending, if any.
Explanation explain_obstacle(const scheduler::Job& job, const scheduler::Obstacle& obstacle,
                             std::optional<Reason> last_setback = {});

Failure refuse_too_large(const scheduler::Request& asked, const scheduler::TooLarge& verdict);

/// For its victim, who may not know of other projects.
std::string describe(const scheduler::Eviction& eviction);

}  // namespace drover::control
