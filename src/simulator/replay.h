#pragma once

#include "scheduler/scheduler.h"
#include "simulator/passage.h"

namespace drover::simulator {

struct ReplayRules {
  Resource resource = Resource::cpus;
  Milli capacity;
  Duration grace_period{};
  std::optional<Duration> checkpoint_interval;
  Duration min_run_time{};  ///< The longest of any pool.
};

struct ReplayTotals {
  Duration span{};
  double idle_while_waiting = 0;  ///< In seconds of one GPU or CPU.
};

/// Runs the passages whose fate is never_started, and fills in what becomes of them. They must be
/// in order of submission, with ids that count from 1. It always ends: once all have arrived, it
/// gives up on jobs that get no further for weeks.
Result<ReplayTotals> replay(scheduler::Scheduler scheduler, std::vector<Passage>& passages,
                            const ReplayRules& rules);

}  // namespace drover::simulator
