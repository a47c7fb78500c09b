#pragma once

// The attempts of many workloads at once, which is what a view of the queue or of history needs.

#include "model/step.h"

namespace drover {

struct HostShare {
  std::string node;
  std::string host;
  Resources resources;
  std::vector<int> gpus;
};
DROVER_RECORD(HostShare, (), node, host, resources, gpus)

/// One attempt of one run, or else all the runs of an array that nothing has happened to singly.
struct AttemptReport : Standing {
  std::int64_t workload = 0;
  std::int64_t id = 0;  ///< The run's own, or else the workload's.
  std::optional<std::int64_t> index;
  std::optional<Array> indexes;  ///< Set in place of `index` for several runs.
  bool superseded = false;       ///< By a later attempt.
  std::uint32_t uid = 0;
  std::string queue;
  std::optional<Duration> time_limit;
  TimePoint since;  ///< When it entered its phase.
  std::optional<TimePoint> expected_start;
  Money cost;  ///< Of this attempt and those before it.
  std::vector<Dependency> waits_for;
  std::vector<HostShare> pods;
  std::vector<StepReport> steps;
  std::optional<std::string> engine_id;
};
DROVER_RECORD(AttemptReport, (Standing), workload, id, index, indexes, superseded, uid, queue,
              time_limit, since, expected_start, cost, waits_for, pods, steps, engine_id)

struct AttemptList {
  std::vector<AttemptReport> attempts;    ///< By workload, run and attempt.
  std::vector<WorkloadReport> workloads;  ///< Theirs, and any that was asked for by its id.
  std::optional<std::string> next;        ///< Give it as `after` for more.
};
DROVER_RECORD(AttemptList, (), attempts, workloads, next)

struct AttemptQuery {
  static constexpr std::size_t most_workloads = 200;

  std::vector<std::string> workloads;  ///< Ids or ID_INDEX; if there are any, `filters` is unused.
  std::vector<std::string> filters;
  bool live = false;               ///< Leave out what has ended, other than by being held,
  std::optional<TimePoint> since;  ///< or only what ended before this.
  bool earlier = false;
  bool steps = false;
  std::string after;
};

}  // namespace drover
