#pragma once

#include <unordered_set>

#include "scheduler/scheduler.h"

namespace drover::scheduler {

struct Forecast {
  std::unordered_map<std::int64_t, TimePoint> starts;  ///< Of each job's next run.
  std::unordered_set<std::int64_t> handed_over;        ///< Their next run goes to a shared pool.
  bool was_costly = false;                             ///< More than a few milliseconds' work.
};

/// When waiting jobs should start: the scheduler is run on, with no more arrivals, and with each
/// run ending when its user's history or its time limit says. A job is left out if it waits for a
/// run whose end nothing tells, or lies further ahead than a fraction of a second's work reaches.
/// Nothing tells when a run starts in a shared pool.
///
/// It stops once `wanted` has started, if that is given.
Forecast forecast(Scheduler scheduler, std::optional<std::int64_t> wanted = {});

/// The same for a job that will ask for room at a later time.
std::optional<TimePoint> forecast_arrival(Scheduler scheduler, const Job& job, TimePoint at);

}  // namespace drover::scheduler
