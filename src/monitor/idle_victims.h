#pragma once

#include "scheduler/scheduler.h"

namespace drover::monitor {

/// Those of the `idle` runs whose leaving lets other work start on GPUs: as much as if all left,
/// and none that is not needed for that. Those that come first are preferred.
std::vector<scheduler::Ticket> victims_among(scheduler::Scheduler scheduler,
                                             std::vector<scheduler::Ticket> idle);

}  // namespace drover::monitor
