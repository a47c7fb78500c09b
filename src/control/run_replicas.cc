// What is particular to a LiveWorkload whose runs are replicas. All of those stay in memory.

#include <algorithm>
#include <ranges>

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

/// Whether it runs, or will again with nobody asking.
bool goes_on(const Run& run) {
  const bool is_leaving = run.phase == Phase::Stopping || is_being_withdrawn(run);
  return !has_ended(run.phase) &&
         !(is_leaving && (run.reason == Reason::Cancelled || run.reason == Reason::Held ||
                          run.reason == Reason::OutOfCredit));
}

/// Where no replica is running, the one that comes first by this speaks for the workload.
int weight_of(const Run& run) {
  switch (run.phase) {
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

}  // namespace

/// What could not be launched at its first try will not mend itself. What has run before may.
bool LiveWorkload::should_revive(const Run& run) const {
  const int code = run.exit_code.value_or(0);
  const bool never_ran = run.reason == Reason::LaunchFailure ||
                         ((code == cannot_run || code == not_found) && !had_good_spell(run));
  return has_replicas(record_) && (!never_ran || run.failures > 0 || run.restarts > 0);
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

/// Before the header says that only so many are wanted.
void LiveWorkload::retire_replicas(std::int64_t wanted, Step step) {
  for (std::int64_t position = wanted; position < runs_wanted(record_); ++position) {
    stop(position, Reason::Cancelled, "Scaled down to " + count_of(wanted, "replica"), step);
  }
}

/// After the header says that more are wanted. They start unless the workload is stopped.
void LiveWorkload::add_replicas(std::int64_t had, Step step) {
  const bool is_going =
      std::ranges::any_of(runs_ | std::views::values | std::views::take(had), goes_on);
  const bool is_held = record_.reason == Reason::Held;
  set_untouched(is_going ? std::nullopt
                         : std::optional(is_held ? Reason::Held : Reason::Cancelled));
  for (std::int64_t position = had; position < runs_wanted(record_); ++position) {
    if (position == record_.runs.total) {
      ++record_.runs.total;
      ++(is_going ? record_.runs.pending : record_.runs.stopped);
      touch(position).since = step.now;
    } else if (is_going) {
      restart(position, step);
    }
  }
}

Standing LiveWorkload::standing_of_replicas() const {
  const std::int64_t wanted = runs_wanted(record_);
  const auto replicas = runs_ | std::views::values | std::views::take(wanted);
  const auto count = [&](Phase phase) { return std::ranges::count(replicas, phase, &Run::phase); };
  const std::int64_t running = count(Phase::Running);
  const std::string tally = formatted("{} of {} running", running, count_of(wanted, "replica"));
  if (running == wanted) return {.phase = Phase::Running, .message = tally};

  const Run& telling = *std::ranges::min_element(replicas, {}, weight_of);
  Standing whole{.phase = telling.phase, .reason = telling.reason, .message = telling.message};
  if (!is_active()) {
    if (whole.phase == Phase::Failed) whole.exit_code = telling.exit_code;
    return whole;
  }
  whole.message = telling.message.empty()
                      ? tally
                      : formatted("{}. Replica {}: {}", tally, telling.position, telling.message);
  if (has_ended(whole.phase)) whole.phase = Phase::Stopping;  // Only spare ones are left.
  if (running == 0) return whole;
  // Replicas that start together are not up at the same moment, and that is no trouble.
  const bool is_starting =
      (record_.phase == Phase::Pending || record_.phase == Phase::Initializing) &&
      running + count(Phase::Initializing) == wanted;
  whole.phase = is_starting ? Phase::Initializing : Phase::Degraded;
  whole.reason = is_starting ? std::nullopt : std::optional(Reason::PodsMissing);
  return whole;
}

void LiveWorkload::sum_up_replicas(Step step) {
  Standing whole = standing_of_replicas();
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
