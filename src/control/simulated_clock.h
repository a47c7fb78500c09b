#pragma once

// For unit tests only.

#include "base/time.h"

namespace drover::control {

/// While one exists, `now()` and the steady clock move only by `pass`, and no timed wait runs out.
class SimulatedClock {
 public:
  explicit SimulatedClock(TimePoint start);
  SimulatedClock(const SimulatedClock&) = delete;
  SimulatedClock& operator=(const SimulatedClock&) = delete;
  ~SimulatedClock();

  void pass(Duration time);
};

}  // namespace drover::control
