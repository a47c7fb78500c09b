#pragma once

// The scheduler's verdicts, in words.

#include "model/workload.h"
#include "scheduler/obstacle.h"

namespace drover::control {

/// Why a workload is pending, worked out when asked.
struct Explanation {
  Reason reason = Reason::Resources;
  std::string message;
  std::optional<TimePoint> expected_start;
  bool is_hopeless = false;           ///< No amount of waiting helps: it or the rules must change.
  std::optional<std::int64_t> ahead;  ///< The workload that the message says is ahead of it.
  bool is_handed_over = false;        ///< So all of this is its engine's word.
};

/// Takes the id of the workload that is `ahead` out of a message, for one who may not know of it.
void conceal_ahead(std::string& message, std::int64_t ahead);

/// `last_setback` is the reason with which it became pending, if any.
Explanation explain_obstacle(const scheduler::Job& job, const scheduler::Obstacle& obstacle,
                             std::optional<Reason> last_setback = {});

Explanation explain_handed_over(const Run& run);

Failure refuse_too_large(const scheduler::Request& asked, const scheduler::TooLarge& verdict);

/// For its victim, who may not know of other projects.
std::string describe(const scheduler::Eviction& eviction);

}  // namespace drover::control
