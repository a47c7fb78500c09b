#pragma once

// What a sweep's runs have come to. Call these inside Store::read.

#include "store/queries.h"

namespace drover::store {

/// The few columns of a run's current attempt that a table of results needs.
struct RunOutcome {
  std::int64_t position = 0;
  int attempt = 1;
  Phase phase = Phase::Pending;
  std::optional<Reason> reason;
  std::optional<int> exit_code;
  Duration run_time{};  ///< Of all its attempts that have finished, as is `cost`.
  Money cost;
  RunResults results;  ///< A run that has failed may have some too.
};
DROVER_RECORD(RunOutcome, (), position, attempt, phase, reason, exit_code, run_time, cost, results)

/// The first `most` runs from position `first` on that have rows, in order. Any position that is
/// left out is untouched: see `untouched_run`.
Result<std::vector<RunOutcome>> list_outcomes(Database& database, std::int64_t workload,
                                              std::int64_t first, std::int64_t most);

}  // namespace drover::store
