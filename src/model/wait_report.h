#pragma once

// What `why` and a dry run answer.

#include "model/report.h"
#include "model/sweep_preview.h"

namespace drover {

/// A running workload, or those of other projects taken together if the asker may not see them.
struct HolderReport {
  std::optional<std::int64_t> id;
  std::optional<std::string> name;
  std::optional<std::string> project;
  std::optional<std::string> user;
  std::int64_t runs = 1;
  Resources resources;
  std::optional<TimePoint> ends_by;  ///< By its time limit.
};
DROVER_RECORD(HolderReport, (), id, name, project, user, runs, resources, ends_by)

/// A change with which the scheduler, when it was tried, started the workload at once or by
/// preempting others.
struct Suggestion {
  std::string message;
  std::string flags;  ///< For `drover submit` or `drover update`.
  Value patch;        ///< The same, as a JSON merge patch of the spec.
  std::int64_t preemptions = 0;
};
DROVER_RECORD(Suggestion, (), message, flags, patch, preemptions)

struct WaitReport {
  std::optional<std::int64_t> id;  ///< None in a dry run.
  std::optional<Phase> phase;      ///< None in a dry run.
  std::string project;
  std::string queue;
  Priority priority = Priority::medium;
  bool preemptible = false;
  std::optional<std::string> policy;  ///< Why its pools are in their order, if a policy chose it.

  bool starts_now = false;  ///< At once, or as soon as those in `preempts` have stopped.
  std::optional<Reason> reason;
  std::string message;
  std::optional<TimePoint> expected_start;  ///< By predicted run times.
  std::optional<TimePoint> reserved_start;  ///< By time limits, if room is reserved for it.
  std::optional<Money> hourly_cost;         ///< Of one run, in the dearest of its pools.
  std::optional<Money> max_cost;            ///< None if it has a price and no time limit.
  std::vector<HolderReport> holders;
  std::vector<HolderReport> preempts;
  std::vector<Suggestion> suggestions;
  std::vector<std::string> warnings;
  std::optional<SweepPreview> sweep;  ///< In a dry run.
};
DROVER_RECORD(WaitReport, (), id, phase, project, queue, priority, preemptible, policy, starts_now,
              reason, message, expected_start, reserved_start, hourly_cost, max_cost, holders,
              preempts, suggestions, warnings, sweep)

}  // namespace drover
