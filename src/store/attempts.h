#pragma once

#include "store/queries.h"

namespace drover::store {

/// A part of a workload's attempts, in the order of their positions and numbers.
struct AttemptRange {
  std::int64_t first_position = 0;
  std::int64_t first_attempt = 0;  ///< Of the run at `first_position`.
  std::int64_t last_position = INT64_MAX;
  bool superseded_too = false;
  std::optional<TimePoint> ended_since;  ///< Leaves out what ended before, unless it is held.
  std::int64_t limit = INT64_MAX;
};

/// Only those that have rows.
Result<std::vector<Run>> list_attempts(Database& database, std::int64_t workload,
                                       const AttemptRange& range);

/// The runs that wait in their engine's own queue, by position.
Result<std::vector<Run>> list_handed_over(Database& database, const Workload& workload);

}  // namespace drover::store
