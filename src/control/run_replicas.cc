// What is particular to a LiveWorkload whose runs are replicas. All of those stay in memory.

#include <algorithm>

#include "base/text.h"
#include "control/live_workload.h"
#include "model/serving.h"

namespace drover::control {
namespace {

/// A replica that has run for this long starts its back-off afresh.
constexpr Duration good_spell = 10min;

/// How a shell says that it could not run a program, or find it.
constexpr int cannot_run = 126;
constexpr int not_found = 127;

bool had_good_spell(const Run& run) {
  return run.started_at && run.finished_at && *run.finished_at - *run.started_at >= good_spell;
}

bool fits_wherever(const WorkloadHeader& one, const WorkloadHeader& other) {
  return one.slice == other.slice && one.cpus <= other.cpus && one.memory <= other.memory &&
         one.exclusive == other.exclusive && one.licenses == other.licenses &&
         one.pools == other.pools && one.queue == other.queue && one.priority == other.priority &&
         one.preemptible == other.preemptible && one.time_limit == other.time_limit;
}

/// Where no replica is running, the one that comes first by this speaks for the workload.
int weight_of(const Run* run) {
  switch (run->phase) {
    case Phase::Degraded: return 0;
    case Phase::Initializing: return 1;
    case Phase::Pending: return 2;
    case Phase::Stopping: return 3;
    case Phase::Stopped: return 4;
    case Phase::Failed: return 5;
    case Phase::Completed: return 6;
    default: return 7;
  }
}

/// Whether it has its pod, and has yet to be ready in it.
bool is_loading(const Workload& workload, const Run& run) {
  return run.phase == Phase::Initializing ||
         (run.reason == Reason::Unready && run.failures == 0 && !has_answered(workload, run));
}

/// Whether it is missing only because it was added, so that nothing has gone wrong.
bool is_coming(const Workload& workload, const ServingState& state, const Run& run) {
  const int revision = state.slots.at(static_cast<std::size_t>(run.position)).revision;
  if (state.rollout && revision == state.rollout->revision) return true;
  return run.failures == 0 && (run.phase == Phase::Pending || is_loading(workload, run));
}

/// Where it wants no replica, or only one to try a revision on. A stop's message is left empty.
Standing standing_at_zero(const Workload& workload, const ServingState& state) {
  const bool has_pods = workload.runs.running + workload.runs.pending > 0;
  if (const auto stopped = workload.untouched.stopped) {
    return {.phase = has_pods ? Phase::Stopping : Phase::Stopped, .reason = stopped};
  }
  if (state.desired > 0) {
    return {.phase = Phase::Initializing,
            .message = "Its next replica starts once the last is gone"};
  }
  if (state.rollout) {
    return {
        .phase = Phase::Running,
        .message = formatted("Revision {} is being tried on one replica", state.rollout->revision)};
  }
  if (has_pods) {
    return {
        .phase = Phase::Running, .reason = Reason::Draining, .message = "It is scaling to zero"};
  }
  return {.phase = Phase::Running,
          .reason = Reason::ScaledToZero,
          .message = "It has no replica, and the next request starts one"};
}

Standing standing_of(const Workload& workload, const ServingState& state,
                     const std::map<std::int64_t, Run>& runs) {
  std::vector<const Run*> missing;
  std::int64_t running = 0;
  for (const auto& [position, run] : runs) {
    if (!is_wanted(workload, position)) continue;
    if (run.phase == Phase::Running) {
      ++running;
    } else {
      missing.push_back(&run);
    }
  }
  if (state.desired == 0 || (running == 0 && missing.empty())) {
    Standing whole = standing_at_zero(workload, state);
    if (state.rollout && !missing.empty() && !missing[0]->message.empty()) {
      whole.message += formatted(". Replica {}: {}", missing[0]->position, missing[0]->message);
    }
    return whole;
  }
  std::string tally = formatted("{} of {} running", std::min<std::int64_t>(running, state.desired),
                                count_of(state.desired, "replica"));
  if (state.rollout) tally += formatted(", as revision {} rolls out", state.rollout->revision);
  if (missing.empty()) {
    if (!state.answers) tally += "; none answers HTTP on $PORT yet";
    return {.phase = Phase::Running, .message = tally};
  }

  const Run& telling = **std::ranges::min_element(missing, {}, weight_of);
  Standing whole{.phase = telling.phase, .reason = telling.reason, .message = telling.message};
  if (workload.runs.pending + workload.runs.running == 0) {
    if (whole.phase == Phase::Failed) whole.exit_code = telling.exit_code;
    return whole;
  }
  whole.message = telling.message.empty()
                      ? tally
                      : formatted("{}. Replica {}: {}", tally, telling.position, telling.message);
  const auto all_missing = [&](const auto& test) {
    return std::ranges::all_of(missing, [&](const Run* run) { return test(*run); });
  };
  const bool are_coming =
      all_missing([&](const Run& run) { return is_coming(workload, state, run); });
  if (running >= state.desired || (are_coming && running >= std::max(state.rules.least, 1))) {
    return {.phase = Phase::Running, .message = whole.message};
  }
  // Replicas that start together are not up at the same moment, and that is no trouble.
  const bool are_starting = all_missing([&](const Run& run) {
    return state.answers ? is_loading(workload, run) : run.phase == Phase::Initializing;
  });
  if (are_starting &&
      (running == 0 || workload.phase == Phase::Pending || workload.phase == Phase::Initializing)) {
    return {.phase = Phase::Initializing, .message = whole.message};
  }
  if (running > 0) {
    return {.phase = Phase::Degraded, .reason = Reason::PodsMissing, .message = whole.message};
  }
  if (has_ended(whole.phase)) whole.phase = Phase::Stopping;  // Only spare ones are left.
  return whole;
}

}  // namespace

/// What could not be launched at its first try will not mend itself. What has run before may.
bool LiveWorkload::should_revive(const Run& run) const {
  if (!record_.serving || !is_wanted(record_, run.position)) return false;
  const ServingState& state = *record_.serving;
  const int revision = state.slots.at(static_cast<std::size_t>(run.position)).revision;
  if (state.answers && revision == state.revision) return true;
  const int code = run.exit_code.value_or(0);
  const bool never_ran = run.reason == Reason::LaunchFailure ||
                         ((code == cannot_run || code == not_found) && !had_good_spell(run));
  return !never_ran || run.failures > 0 || run.restarts > 0;
}

void LiveWorkload::revive(Run& run, Step step) {
  if (had_good_spell(run)) run.failures = 0;
  const Duration delay = back_off_after(++run.failures);
  const std::string message =
      formatted("{}. It is started again after {}", run.message, format_duration(delay));
  run.not_before = run.finished_at.value_or(step.now) + delay;
  begin_attempt(run, step.journal);
  move(run, Phase::Pending, Reason::BackOff, message, step.now, step.journal);
}

const WorkloadHeader& LiveWorkload::header_of(std::int64_t position) const {
  if (!record_.serving || !record_.serving->rollout) return record_;
  const ServingState& state = *record_.serving;
  const bool is_old = state.slots.at(static_cast<std::size_t>(position)).revision == state.revision;
  if (is_old) return record_.serving->rollout->old;
  return record_;
}

/// Those that could start, and are of one revision, since a workload is one job to the scheduler.
/// The old go first, unless their wait for room could keep back a new one that has some.
std::vector<std::int64_t> LiveWorkload::replicas_in_line() const {
  std::vector<std::int64_t> old;
  std::vector<std::int64_t> latest;
  for (const std::int64_t position : ready_) {
    (&header_of(position) == &record_ ? latest : old).push_back(position);
  }
  if (old.empty()) return latest;
  if (latest.empty() || fits_wherever(header_of(old[0]), record_)) return old;
  return latest;
}

const WorkloadHeader& LiveWorkload::header_in_line() const {
  if (!record_.serving) return record_;
  const std::vector<std::int64_t> line = replicas_in_line();
  if (line.empty()) return record_;
  return header_of(line[0]);
}

void LiveWorkload::sum_up_replicas(Step step) {
  if (!record_.serving) return;
  Standing whole = standing_of(record_, *record_.serving, runs_);
  if (whole.message.empty() && runs_wanted(record_) == 0) {
    whole.message = whole.reason == record_.reason ? record_.message : stop_message_;
  }
  record_.exit_code = whole.exit_code;
  const bool has_new_end =
      has_ended(whole.phase) && (whole.reason != record_.reason || !record_.finished_at);
  if (whole.phase != record_.phase || has_new_end) {
    return enter_as_whole(whole.phase, whole.reason, std::move(whole.message), step);
  }
  record_.reason = whole.reason;
  record_.message = std::move(whole.message);
}

}  // namespace drover::control
