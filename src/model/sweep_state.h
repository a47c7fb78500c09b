#pragma once

// What the server keeps of a sweep beside its spec. None of it grows with the number of runs.

#include "base/time.h"
#include "model/sweep_spec.h"

namespace drover {

/// What the life cycle needs of a sweep's spec.
struct SweepRules {
  std::optional<std::int64_t> max_failures;
  std::optional<StopRule> stop_when;

  static constexpr bool sparse = true;
};
DROVER_RECORD(SweepRules, (), max_failures, stop_when)

/// The mean and the spread of some numbers, by Welford's method.
struct RunningMoments {
  std::int64_t count = 0;
  double mean = 0;
  double squares = 0;  ///< The sum of the squared distances from the mean.

  void add(double value);

  /// Takes back a value that was added.
  void remove(double value);
};
DROVER_RECORD(RunningMoments, (), count, mean, squares)

struct SweepState {
  RunningMoments watched;   ///< Of the stop rule's result, over the runs that are Completed.
  bool is_precise = false;  ///< The stop rule is met.

  std::int64_t timed_attempts = 0;  ///< Those that ran to an end of their own,
  Duration held_time{};             ///< and for how long they had their room in all.
  int warnings = 0;                 ///< Of its runs', how many are among its own events.
};
DROVER_RECORD(SweepState, (), watched, is_precise, timed_attempts, held_time, warnings)

}  // namespace drover
