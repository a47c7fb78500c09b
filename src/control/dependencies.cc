#include "control/dependencies.h"

#include <algorithm>

#include "model/serving.h"

namespace drover::control {
namespace {

enum class Verdict : std::uint8_t { met, waiting, never };

/// How far a whole workload, or one of its runs, has come.
struct Progress {
  std::optional<TimePoint> began;  ///< When it started, or was cancelled instead.
  bool has_ended = false;
  bool has_completed = false;
  bool may_be_resumed = false;
};

bool is_deleted(const Workload& workload) {
  return workload.phase == Phase::Deleting || workload.deleted_at;
}

bool sets_aside(std::optional<Reason> reason) {
  return reason == Reason::Held || reason == Reason::Restored;
}

Progress progress_of(const Run& run, const Workload& workload, TimePoint now) {
  const bool is_gone = is_deleted(workload);
  const bool is_cancelled = run.phase == Phase::Stopped && run.reason == Reason::Cancelled;
  Progress progress{.began = run.started_at,
                    .has_ended = has_ended(run.phase) && (is_gone || !sets_aside(run.reason)),
                    .has_completed = run.phase == Phase::Completed,
                    .may_be_resumed = is_cancelled && !is_gone};
  if (!progress.began && (run.attempt > 1 || is_cancelled || (is_gone && progress.has_ended))) {
    progress.began = run.finished_at.value_or(now);
  }
  return progress;
}

/// By the counts, since the phase of a workload that is being deleted says only that.
Progress progress_of_array(const Workload& array, TimePoint now) {
  const RunCounts& runs = array.runs;
  const auto has_runs_that = [&](const auto& fits) {
    return (fits(array.untouched.stopped) && array.untouched.count(runs.total) > 0) ||
           std::ranges::any_of(array.setbacks, fits, &Setback::reason);
  };
  const bool is_gone = is_deleted(array);
  const bool has_more_to_start = runs.pending > 0 || (!is_gone && has_runs_that(sets_aside));
  const bool is_cancelled = runs.stopped > 0 && array.reason == Reason::Cancelled;
  Progress progress{
      .has_ended = !has_more_to_start && runs.running == 0 && !is_dormant(array),
      .has_completed = runs.completed + count_not_needed(array) == runs.total && !array.serving,
      .may_be_resumed = is_cancelled && !is_gone};
  if (!has_more_to_start && (array.started_at || array.attempt > 1 || is_cancelled || is_gone)) {
    progress.began = array.finished_at.value_or(now);
  }
  return progress;
}

/// A run that has ended and left memory has not changed since it was last judged.
Progress progress_at(const LiveWorkload& other, std::int64_t position, TimePoint now) {
  const Workload& record = other.record();
  if (record.untouched.contains(position)) {
    return progress_of(untouched_run(record, position), record, now);
  }
  const auto run = other.runs().find(position);
  return run == other.runs().end() ? Progress{} : progress_of(run->second, record, now);
}

Progress progress_for(const Wait& wait, const LiveWorkload& other, TimePoint now) {
  const std::optional<Array>& array = other.record().array;
  if (!array) return progress_at(other, 0, now);
  const auto position = wait.index ? array->position_of(*wait.index) : std::nullopt;
  return position ? progress_at(other, *position, now) : progress_of_array(other.record(), now);
}

Verdict verdict_on(Outcome outcome, const Progress& progress) {
  if (outcome == Outcome::start && progress.began) return Verdict::met;
  if (!progress.has_ended) return Verdict::waiting;
  if (outcome == Outcome::any) return Verdict::met;
  if (outcome == Outcome::failure) return progress.has_completed ? Verdict::never : Verdict::met;
  if (progress.has_completed) return Verdict::met;
  return progress.may_be_resumed ? Verdict::waiting : Verdict::never;
}

/// Sets `wait.until` when its delay begins.
Verdict judge(Wait& wait, const LiveWorkload* other, TimePoint now) {
  if (other == nullptr) return wait.outcome == Outcome::any ? Verdict::met : Verdict::never;
  const Progress progress = progress_for(wait, *other, now);
  if (!wait.delay || !progress.began) return verdict_on(wait.outcome, progress);
  wait.until = *progress.began + *wait.delay;
  return Verdict::waiting;
}

bool is_met_for(const Wait& wait, std::int64_t position) {
  return (std::ranges::upper_bound(wait.met, position) - wait.met.begin()) % 2 == 1;
}

/// Ranges that touch become one.
void note_met(Wait& wait, std::int64_t position) {
  for (const std::int64_t edge : {position, position + 1}) {
    const auto at = std::ranges::lower_bound(wait.met, edge);
    if (at != wait.met.end() && *at == edge) {
      wait.met.erase(at);
    } else {
      wait.met.insert(at, edge);
    }
  }
}

/// A run with no counterpart waits for the other array as a whole.
void judge_runs(const Array& own, Wait& wait, const LiveWorkload& other, bool all, TimePoint now,
                WaitReview& found) {
  const auto judge_run = [&](std::int64_t theirs) {
    const auto position = own.position_of(other.record().array->index_at(theirs));
    if (!position || is_met_for(wait, *position)) return;
    const Verdict verdict = verdict_on(Outcome::success, progress_at(other, theirs, now));
    if (verdict == Verdict::met) {
      note_met(wait, *position);
      found.met_runs.push_back(*position);
    } else if (verdict == Verdict::never) {
      found.lost_runs.emplace(*position,
                              Wait{.workload = wait.workload, .index = own.index_at(*position)});
    }
  };
  if (all) {
    for (const auto& [position, run] : other.runs()) judge_run(position);
  } else {
    for (const std::int64_t position : other.changed_runs()) judge_run(position);
  }
}

}  // namespace

std::vector<store::Load> loads_for(const std::vector<Wait>& waits) {
  std::vector<store::Load> loads;
  loads.reserve(waits.size() + 1);
  for (const Wait& wait : waits) {
    const bool is_by_run = wait.index || wait.outcome == Outcome::corresponding;
    loads.push_back({{wait.workload}, is_by_run, is_by_run, wait.index});
  }
  return loads;
}

std::vector<Wait> with_namesakes(const WorkloadHeader& own, std::vector<Wait> waits,
                                 const std::vector<Wait>& namesakes) {
  std::erase_if(waits, [](const Wait& wait) { return wait.is_for_namesake; });
  if (own.depends_on_any && (waits.empty() || namesakes.empty())) return {};
  waits.insert(waits.end(), namesakes.begin(), namesakes.end());
  return waits;
}

WaitReview review(const WorkloadHeader& own, std::vector<Wait> waits,
                  std::optional<std::int64_t> changed, const Finder& find, TimePoint now) {
  WaitReview found;
  bool has_met_one = false;
  for (Wait& wait : waits) {
    Verdict verdict = wait.is_lost ? Verdict::never : Verdict::waiting;
    if (!wait.until && (!changed || changed == wait.workload)) {
      const LiveWorkload* other = find(wait.workload);
      verdict = judge(wait, other, now);
      if (verdict != Verdict::met && wait.outcome == Outcome::corresponding && !wait.index &&
          own.array && other != nullptr && other->record().array) {
        judge_runs(*own.array, wait, *other, !changed, now, found);
        if (wait.met == std::vector<std::int64_t>{0, own.run_count()}) verdict = Verdict::met;
      }
    }
    if (wait.until && *wait.until <= now) verdict = Verdict::met;
    wait.is_lost = verdict == Verdict::never;
    has_met_one = has_met_one || (verdict == Verdict::met && !wait.is_for_namesake);
    if (verdict != Verdict::met) found.waits.push_back(wait);
  }
  if (!own.depends_on_any) return found;

  // The end of all its namesakes counts as one dependency.
  const auto has_namesakes = [](const auto& some) {
    return std::ranges::any_of(some, &Wait::is_for_namesake);
  };
  if (has_met_one || (has_namesakes(waits) && !has_namesakes(found.waits))) return {};
  if (found.waits.size() > 1) found.lost_runs.clear();
  return found;
}

bool holds_back(const WorkloadHeader& own, const std::vector<Wait>& waits, std::int64_t position) {
  const auto is_met = [&](const Wait& wait) { return is_met_for(wait, position); };
  if (waits.empty()) return false;
  return own.depends_on_any ? std::ranges::none_of(waits, is_met)
                            : !std::ranges::all_of(waits, is_met);
}

const Wait* lost_wait(const WorkloadHeader& own, const std::vector<Wait>& waits,
                      std::int64_t position) {
  const auto is_lost = [&](const Wait& wait) {
    return wait.is_lost && !is_met_for(wait, position);
  };
  if (own.depends_on_any && !std::ranges::all_of(waits, is_lost)) return nullptr;
  const auto found = std::ranges::find_if(waits, is_lost);
  return found == waits.end() ? nullptr : &*found;
}

Result<> check_no_cycle(std::int64_t id, const std::vector<Wait>& waits,
                        const std::function<Result<std::vector<Wait>>(std::int64_t)>& waits_of) {
  std::set<std::int64_t> seen;
  for (const Wait& first : waits) {
    for (std::vector<std::int64_t> open{first.workload}; !open.empty();) {
      const std::int64_t next = open.back();
      open.pop_back();
      if (next == id) {
        return fail_field("dependsOn",
                          first.workload == id
                              ? "a workload cannot wait for itself"
                              : formatted("workload {} itself waits for {}", first.workload, id),
                          "remove that dependency");
      }
      if (!seen.insert(next).second) continue;
      const std::vector<Wait> further = TRY(waits_of(next));
      std::ranges::transform(further, std::back_inserter(open), &Wait::workload);
    }
  }
  return {};
}

std::string describe(const Wait& wait) {
  const std::string whom =
      formatted("workload {}{}", wait.workload, wait.index ? formatted("_{}", *wait.index) : "");
  if (wait.until) return formatted("{} after the start of {}", format_duration(*wait.delay), whom);
  switch (wait.outcome) {
    case Outcome::failure: return whom + " to fail";
    case Outcome::start: return whom + " to start";
    case Outcome::any: return whom + " to end";
    case Outcome::corresponding: return whom + " to complete, run by run";
    default: return whom + " to complete";
  }
}

std::string describe_loss(const Wait& wait) {
  return formatted("It waited for {}, which it did not", describe(wait));
}

}  // namespace drover::control
