#pragma once

// What the monitor reads of the control loop's state. Call these on the loop's thread.

#include <map>
#include <set>

#include "control/state.h"
#include "monitor/dcgm_exporters.h"
#include "telemetry/series.h"

namespace drover::monitor {

/// An attempt of a run, as the source of its first pod.
using RunName = telemetry::Source;

inline RunName run_of(telemetry::Source pod) {
  pod.rank = 0;
  return pod;
}

struct PodFacts {
  std::size_t cards = 0;
  GpuPlace place;  ///< Only if it has cards.
};

/// An attempt that its engine has.
struct RunFacts {
  std::string project;
  WorkloadType type = WorkloadType::batch;
  Phase phase = Phase::Pending;
  TimePoint since;             ///< When it entered that.
  std::vector<PodFacts> pods;  ///< By rank.
};

struct Survey {
  std::map<RunName, RunFacts> runs;
  std::map<std::int64_t, int> idle_gpus;  ///< By workload, as they were last counted.
};

/// The run, unless that attempt of it is over.
const Run* find_run(const control::State& state, const RunName& name);

/// Of those runs, and of the `counted` workloads.
Survey survey(const control::State& state, const Config& config, const std::set<RunName>& runs,
              const std::set<std::int64_t>& counted);

/// The workloads that have a count of idle GPUs.
std::set<std::int64_t> counted_in(const control::State& state);

/// The pools in whose cluster's own queue a workload waits for GPUs, but for those of `idlers`.
std::set<std::string> pools_with_queue(const control::State& state,
                                       const std::set<std::int64_t>& idlers);

}  // namespace drover::monitor
