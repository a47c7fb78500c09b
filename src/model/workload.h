#pragma once

// A workload and its runs, as the server keeps them. The store has a column for each member.

#include <optional>
#include <string>
#include <vector>

#include "base/run_results.h"
#include "model/serving_state.h"
#include "model/workload_header.h"

namespace drover {

/// The uid of a workload whose owner needs no Unix account. No process is ever given it.
inline constexpr std::uint32_t no_account = UINT32_MAX;

/// A Standing, and the time spent so far.
struct Status : Standing {
  TimePoint since;          ///< When it entered its phase.
  Duration run_time{};      ///< Of the attempts that have finished.
  Duration pending_time{};  ///< Before `since`.
  Money cost;               ///< Of the attempts that have finished.

  void enter(Phase next, std::optional<Reason> why, std::string text, TimePoint at);
  void finish(TimePoint at);

  /// Forgets the last attempt's outcome, ahead of another.
  void reopen();

  [[nodiscard]] Duration run_time_at(TimePoint moment) const;
  [[nodiscard]] Duration pending_time_at(TimePoint moment) const;
};
DROVER_RECORD(Status, (Standing), since, run_time, pending_time, cost)

/// A dependency that is not met yet.
struct Wait {
  std::int64_t workload = 0;
  Outcome outcome = Outcome::success;
  std::optional<std::int64_t> index;  ///< If it is for one run of an array.
  std::optional<Duration> delay;
  std::optional<TimePoint> until;  ///< When the delay is over, once the other has started.
  bool is_for_namesake = false;    ///< A singleton's.
  bool is_lost = false;            ///< It can no longer be met.

  /// With Outcome::corresponding, the positions of the runs for which it is met: where each range
  /// of them begins and ends, in order.
  std::vector<std::int64_t> met;

  bool operator==(const Wait&) const = default;

  static constexpr bool sparse = true;
};
DROVER_RECORD(Wait, (), workload, outcome, index, delay, until, is_for_namesake, is_lost, met)

/// The runs of an array that nothing has happened to singly. They have no rows, so that an array
/// costs the same whatever its length.
struct UntouchedRuns {
  std::int64_t first = 0;                ///< All before this position have rows,
  std::vector<std::int64_t> exceptions;  ///< and so have these, in order.
  std::optional<Reason> stopped;         ///< Why they are stopped; none if they are pending.

  [[nodiscard]] bool contains(std::int64_t position) const;
  [[nodiscard]] std::int64_t count(std::int64_t total) const {
    return total - first - std::ssize(exceptions);
  }
  void remove(std::int64_t position);
};
DROVER_RECORD(UntouchedRuns, (), first, exceptions, stopped)

/// How many runs have failed, or been stopped, in one way.
struct Setback {
  std::optional<int> exit_code;
  Reason reason = Reason::NonZeroExit;
  std::int64_t count = 0;
};
DROVER_RECORD(Setback, (), exit_code, reason, count)

/// The part that changes as it runs. Its Status is that of its one run, or sums up an array's.
struct WorkloadState : Status {
  std::optional<std::string> pool;
  std::vector<std::string> passed_pools;  ///< Those of its policy that it has moved on from.
  RunCounts runs;
  UntouchedRuns untouched;
  std::vector<Wait> waits;
  std::vector<Setback> setbacks;  ///< Of an array.
  std::int64_t event_count = 0;
  std::optional<TimePoint> deleted_at;
  std::optional<int> idle_gpus;
  std::optional<ServingState> serving;
  std::optional<SweepState> sweep_state;
};
DROVER_RECORD(WorkloadState, (Status), pool, passed_pools, runs, untouched, waits, setbacks,
              event_count, deleted_at, idle_gpus, serving, sweep_state)

struct Workload : WorkloadHeader, WorkloadState {};

/// What an attempt was started under, which a later `update` does not change.
struct RunTerms {
  std::string queue;
  Priority priority = Priority::medium;
  bool preemptible = false;
  std::optional<Duration> time_limit;
  Licenses licenses;
  TimePoint placed_at;
  Money rate;  ///< For an hour.

  static constexpr bool sparse = true;
};
DROVER_RECORD(RunTerms, (), queue, priority, preemptible, time_limit, licenses, placed_at, rate)

struct PodRecord : Placement, PodFate {
  std::string role;
  std::optional<Consumption> used;

  [[nodiscard]] const std::string& host_name() const { return host.empty() ? node : host; }
};
DROVER_RECORD(PodRecord, (Placement, PodFate), role, used)

/// How an attempt failed that is kept up for inspection. However it ends, this is its end.
struct HeldFailure {
  Reason reason = Reason::NonZeroExit;
  std::string message;
  std::optional<int> exit_code;
  std::optional<int> signal;
  TimePoint until;
};
DROVER_RECORD(HeldFailure, (), reason, message, exit_code, signal, until)

/// One attempt of one run. A workload that is no array has a single run, at position 0.
struct Run : Status {
  std::int64_t workload = 0;
  std::int64_t position = 0;
  bool superseded = false;  ///< By a later attempt.
  int failures = 0;         ///< Since it was submitted or resumed.
  std::optional<TimePoint> not_before;

  // Set when the attempt is placed.
  std::vector<PodRecord> pods;  ///< By rank.
  int revision = 0;
  std::string handle;
  std::string engine_id;
  std::optional<RunTerms> terms;
  std::optional<TimePoint> checkpoint_at;
  int restarts = 0;  ///< How often its engine has begun a new attempt of the same job by itself.
  std::optional<TimePoint> expected_start;  ///< As its engine estimates.
  std::optional<HeldFailure> held;
  RunResults results;  ///< Of a sweep's run, once it has ended.

  /// Whether it waits in its engine's own queue.
  [[nodiscard]] bool is_handed_over() const { return phase == Phase::Pending && !pods.empty(); }

  /// Whether its engine has it, so that it counts against quotas and only the engine can end it.
  [[nodiscard]] bool is_with_engine() const { return has_pod(phase) || is_handed_over(); }

  /// Whether a command or a connection can be let into its pods.
  [[nodiscard]] bool can_be_entered() const {
    return phase == Phase::Running || phase == Phase::Debugging;
  }
  [[nodiscard]] std::vector<Placement> placements() const { return {pods.begin(), pods.end()}; }
};
DROVER_RECORD(Run, (Status), workload, position, superseded, failures, not_before, pods, revision,
              handle, engine_id, terms, checkpoint_at, restarts, expected_start, held, results)

/// What an untouched run looks like.
Run untouched_run(const Workload& workload, std::int64_t position);

/// How many of a sweep's stopped runs its stop rule has spared.
std::int64_t count_not_needed(const Workload& workload);

/// Names a run's attempt to its engine, and those that the engine begins after it by itself.
std::string pod_key(const WorkloadHeader& workload, const Run& run);

/// A whole workload, or one run of an array.
struct Target {
  std::int64_t workload = 0;
  std::optional<std::int64_t> position;
};

}  // namespace drover
