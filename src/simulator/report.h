#pragma once

// What a replay comes to. docs/simulate.md defines each figure.

#include "model/config.h"
#include "model/trace.h"

namespace drover::simulator {

/// The first two ran to an end.
BOOST_DEFINE_ENUM_CLASS(Fate, completed, time_limit, refused, too_large, never_started,
                        never_finished)

/// What use is counted in: GPUs if any job asks for one.
BOOST_DEFINE_ENUM_CLASS(Resource, gpus, cpus)

/// The sizes are those of each node. One that is missing never holds a job back.
struct PoolSize {
  std::string name;
  std::int64_t nodes = 1;
  int gpus = 0;
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;
};
DROVER_RECORD(PoolSize, (), name, nodes, gpus, cpus, memory)

/// Waits and slowdowns are those of the `jobs` that ran to an end.
struct Figures {
  std::int64_t jobs = 0;
  std::int64_t not_run = 0;
  double mean_wait_seconds = 0;
  double median_wait_seconds = 0;
  double p95_wait_seconds = 0;
  double max_wait_seconds = 0;
  double mean_bounded_slowdown = 0;
  std::int64_t preemptions = 0;
  double used_hours = 0;  ///< Times the GPUs or CPUs held; it includes what was lost.
  double lost_hours = 0;
};
DROVER_RECORD(Figures, (), jobs, not_run, mean_wait_seconds, median_wait_seconds, p95_wait_seconds,
              max_wait_seconds, mean_bounded_slowdown, preemptions, used_hours, lost_hours)

struct ProjectFigures : Figures {
  std::string name;
  double share = 0;  ///< Of all that was used.
};
DROVER_RECORD(ProjectFigures, (Figures), name, share)

struct Report : Figures {
  double utilization = 0;
  double idle_while_waiting = 0;  ///< The part of the cluster that waiting jobs would have filled.
  double span_seconds = 0;        ///< From the first submission to the last end.
  Resource resource = Resource::cpus;
  std::int64_t timed_out = 0;
  std::map<std::string, std::int64_t> not_run_by_cause;
  std::int64_t skipped = 0;
  std::map<std::string, std::int64_t> skipped_by_cause;
  TraceFormat format = TraceFormat::swf;
  Policy policy = Policy::fair;
  std::vector<PoolSize> pools;
  std::vector<ProjectFigures> projects;
  std::vector<std::string> warnings;
};
DROVER_RECORD(Report, (Figures), utilization, idle_while_waiting, span_seconds, resource, timed_out,
              not_run_by_cause, skipped, skipped_by_cause, format, policy, pools, projects,
              warnings)

}  // namespace drover::simulator
