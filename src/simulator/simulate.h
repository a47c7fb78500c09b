#pragma once

// Replays a trace through the server's own scheduler. No I/O and no clock.

#include "simulator/passage.h"
#include "simulator/setup.h"

namespace drover::simulator {

struct Simulation {
  Report report;
  std::vector<Passage> jobs;  ///< In order of submission.
};

/// Refuses a trace with no jobs, and a cluster that is too large to model.
Result<Simulation> simulate(Trace trace, Setup setup);

}  // namespace drover::simulator
