// The limits of a sweep: on its failures, and on the runs that its stop rule needs.

#include <algorithm>

#include "base/text.h"
#include "control/live_workload.h"
#include "control/sweeps.h"
#include "sweep/interval.h"

namespace drover::control {
namespace {

/// Each run has its own warnings among its events. The first few are the whole sweep's too.
constexpr int most_shared_warnings = 3;

/// The server may hear of an exit long after it, which says nothing of how long runs take.
constexpr Duration longest_turnaround = 1s;

/// What there would be to say of its stop rule's result with that many runs completed.
std::optional<std::string> unreported_after(const Workload& whole, std::int64_t completed) {
  if (!whole.sweep || !whole.sweep->stop_when || !whole.sweep_state) return std::nullopt;
  return sweep::unreported_warning(whole.sweep->stop_when->result, whole.sweep_state->watched.count,
                                   completed, whole.runs.total);
}

bool has_watched_number(const Workload& whole, const std::vector<RunResult>& results) {
  if (!whole.sweep || !whole.sweep->stop_when) return false;
  const auto result = std::ranges::find(results, whole.sweep->stop_when->result, &RunResult::name);
  return result != results.end() && sweep::result_number(result->value);
}

}  // namespace

void LiveWorkload::note_exit(const Run& run, const engines::Observation& seen, Step step) {
  if (!seen.warning.empty()) {
    const Event warning{.created_at = step.now,
                        .type = EventType::Warning,
                        .reason = "RunWarning",
                        .message = seen.warning};
    note(&run, warning, step.journal);
    if (record_.sweep_state && record_.sweep_state->warnings < most_shared_warnings) {
      ++record_.sweep_state->warnings;
      warn(warning.reason,
           formatted("Run {}: {}", record_.array->index_at(run.position), seen.warning), step);
    }
  }
  if (!seen.reason && seen.exit_code == 0 && !has_watched_number(record_, seen.results) &&
      !unreported_after(record_, record_.runs.completed)) {
    if (auto text = unreported_after(record_, record_.runs.completed + 1)) {
      warn("ResultMissing", std::move(*text), step);
    }
  }
  const bool ran_through =
      !seen.reason || seen.reason == Reason::NonZeroExit || seen.reason == Reason::TimeLimit;
  if (!record_.sweep_state || !ran_through || !run.terms) return;
  const TimePoint freed_at = std::min(step.now, seen.finished_at + longest_turnaround);
  record_.sweep_state->held_time += std::max(freed_at - run.terms->placed_at, 0ms);
  ++record_.sweep_state->timed_attempts;
}

/// For a run that becomes Completed, or ceases to be.
void LiveWorkload::count_results(const Run& run, bool counts) {
  if (!record_.sweep || !record_.sweep->stop_when || !record_.sweep_state) return;
  if (record_.array->index_at(run.position) == 0) return;  // The nominal run is no sample.
  const auto result =
      std::ranges::find(run.results, record_.sweep->stop_when->result, &RunResult::name);
  const auto number =
      result == run.results.end() ? std::nullopt : sweep::result_number(result->value);
  if (!number) return;
  RunningMoments& watched = record_.sweep_state->watched;
  counts ? watched.add(*number) : watched.remove(*number);
}

void LiveWorkload::judge_precision() {
  if (!record_.sweep || !record_.sweep_state) return;
  const std::optional<StopRule>& rule = record_.sweep->stop_when;
  record_.sweep_state->is_precise = rule && sweep::is_met(*rule, record_.sweep_state->watched);
}

/// They are spared only when the runs under way have ended, since those are the slower ones and may
/// widen the interval again.
std::int64_t LiveWorkload::runs_held_for_precision() const {
  const bool is_precise = record_.sweep_state && record_.sweep_state->is_precise;
  return is_precise && !record_.untouched.stopped ? record_.untouched.count(record_.runs.total) : 0;
}

void LiveWorkload::follow_sweep(Step step) {
  judge_precision();
  const std::int64_t spare = runs_held_for_precision();
  if (spare == 0 || record_.runs.running > 0 || record_.runs.pending > spare) return;
  set_untouched(Reason::NotNeeded);
  const SweepReport report = sweep_report_of(record_, step.now).value_or(SweepReport{});
  const PrecisionReport precision = report.precision.value_or(PrecisionReport{});
  note(nullptr,
       {.created_at = step.now,
        .reason = "StoppedEarly",
        .message = formatted("After {} the mean of {} is {:.6g} +/- {:.3g}, so {} not needed",
                             count_of(precision.runs, "run"), precision.result,
                             precision.mean.value_or(0), precision.half_width.value_or(0),
                             spare == 1 ? "1 run is" : formatted("{} runs are", spare))},
       step.journal);
}

void LiveWorkload::keep_to_failure_limit(Step step) {
  const std::optional<std::int64_t> most =
      record_.sweep ? record_.sweep->max_failures : std::nullopt;
  if (!most || record_.runs.failed <= *most || record_.runs.pending == 0) return;
  stop_message_ = formatted("{} failed, and sweep.maxFailures allows {}",
                            count_of(record_.runs.failed, "run"), *most);
  if (!record_.untouched.stopped) {
    set_untouched(Reason::TooManyFailures);
    warn(name_of(Reason::TooManyFailures),
         formatted("{}, so no more start. Mend the cause, then `drover resume {}`", stop_message_,
                   record_.id),
         step);
  }
  for (Run* run : runs_at(std::nullopt)) {
    if (run->phase != Phase::Pending || is_being_withdrawn(*run)) continue;
    if (run->is_handed_over()) {
      withdraw(*run, Reason::TooManyFailures, stop_message_, step);
    } else {
      stop_run(*run, Reason::TooManyFailures, stop_message_, step);
    }
  }
}

void LiveWorkload::revise_sweep(const SweepRules& before, Step step) {
  if (!record_.sweep || !record_.sweep_state) return;
  const bool was_active = is_active();
  if (const std::int64_t added = record_.run_count() - record_.runs.total; added > 0) {
    // They share the lot of the runs that have not started, if there are any.
    if (record_.runs.stopped == 0 && record_.phase != Phase::Stopping) set_untouched(std::nullopt);
    record_.runs.total += added;
    (record_.untouched.stopped ? record_.runs.stopped : record_.runs.pending) += added;
    note(nullptr,
         {.created_at = step.now,
          .reason = "RunsAdded",
          .message = formatted("It has {} more, and {} in all", count_of(added, "run"),
                               record_.runs.total)},
         step.journal);
  }

  if (!record_.sweep->stop_when || watches_new_result(before, *record_.sweep)) {
    record_.sweep_state->watched = {};
    for (const auto& [position, run] : runs_) {
      if (run.phase == Phase::Completed) count_results(run, true);
    }
    if (auto text = unreported_after(record_, record_.runs.completed)) {
      warn("ResultMissing", std::move(*text), step);
    }
  }
  judge_precision();
  if (record_.untouched.stopped == Reason::NotNeeded && !record_.sweep_state->is_precise) {
    set_untouched(std::nullopt);
  }
  follow_sweep(step);
  if (record_.sweep->max_failures != before.max_failures) keep_to_failure_limit(step);
  if (!was_active) reopen_array();
}

}  // namespace drover::control
