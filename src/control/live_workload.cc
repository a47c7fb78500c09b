// The bookkeeping of LiveWorkload. Its verbs are in the run_*.cc files.

#include "control/live_workload.h"

#include <algorithm>

#include "base/text.h"
#include "control/dependencies.h"
#include "model/serving.h"

namespace drover::control {
namespace {

/// Of one array, so that its length costs neither memory here nor rows in a cluster's queue.
constexpr std::int64_t most_handed_over = 64;

std::int64_t& count_for(RunCounts& counts, Phase phase) {
  if (has_pod(phase)) return counts.running;
  switch (phase) {
    case Phase::Completed: return counts.completed;
    case Phase::Failed: return counts.failed;
    case Phase::Stopped: return counts.stopped;
    default: return counts.pending;
  }
}

std::string describe_counts(const Workload& array) {
  const RunCounts& runs = array.runs;
  const std::int64_t not_needed = count_not_needed(array);
  std::vector<std::string> parts;
  for (const auto& [count, word] : {std::pair{runs.running, "running"},
                                    {runs.pending, "pending"},
                                    {runs.completed, "completed"},
                                    {runs.failed, "failed"},
                                    {runs.stopped - not_needed, "stopped"},
                                    {not_needed, "not needed"}}) {
    if (count > 0) parts.push_back(formatted("{} {}", count, word));
  }
  return formatted("{}: {}", count_of(runs.total, "run"), join(parts, ", "));
}

Phase phase_of_array(const Workload& array, const std::map<std::int64_t, Run>& live) {
  const RunCounts& runs = array.runs;
  if (runs.running > 0) {
    const auto goes_on = [](const auto& entry) {
      return has_pod(entry.second.phase) && entry.second.reason != Reason::Cancelled &&
             entry.second.reason != Reason::OutOfCredit && entry.second.reason != Reason::IdleGpus;
    };
    return runs.pending > 0 || std::ranges::any_of(live, goes_on) ? Phase::Running
                                                                  : Phase::Stopping;
  }
  if (runs.pending > 0) return Phase::Pending;
  if (runs.stopped > count_not_needed(array)) return Phase::Stopped;
  return runs.failed > 0 ? Phase::Failed : Phase::Completed;
}

/// Whether a sweep's failed runs have been mended, or its limit raised, since they stopped it.
bool is_within_limit_again(const Workload& array) {
  if (!array.sweep || array.untouched.stopped != Reason::TooManyFailures) return false;
  return array.runs.failed <= array.sweep->max_failures.value_or(array.runs.failed);
}

/// An array with runs that have yet to be let go is held, whatever became of the others.
Reason why_stopped(const Workload& array) {
  for (const Reason reason : {Reason::Held, Reason::Restored, Reason::DependencyNeverSatisfied,
                              Reason::OutOfCredit, Reason::IdleGpus, Reason::TooManyFailures}) {
    if (reason == Reason::TooManyFailures && is_within_limit_again(array)) continue;
    const bool is_of_untouched =
        array.untouched.stopped == reason && array.untouched.count(array.runs.total) > 0;
    if (is_of_untouched || std::ranges::count(array.setbacks, reason, &Setback::reason) > 0)
      return reason;
  }
  return Reason::Cancelled;
}

}  // namespace

LiveWorkload::LiveWorkload(store::LoadedWorkload loaded) : record_(std::move(loaded.workload)) {
  add_runs(loaded.runs);
}

LiveWorkload::LiveWorkload(const WorkloadHeader& header, std::vector<Wait> waits, Step step)
    : record_{header, {.waits = std::move(waits)}}, has_new_header_(true) {
  record_.runs.total = record_.runs.pending = header.run_count();
  if (header.sweep) record_.sweep_state = SweepState{};
  record_.enter(Phase::Creating, {}, "Submitted by " + header.user, step.now);
  note_phase(nullptr, record_, step.journal);
  record_.enter(Phase::Pending, {}, "Queued in " + header.queue, step.now);
  note_phase(nullptr, record_, step.journal);
  note_policy(step);
  if (header.array && !has_replicas(header)) return;
  for (std::int64_t position = 0; position < header.run_count(); ++position) touch(position);
}

void LiveWorkload::add_runs(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    const auto [entry, is_new] = runs_.try_emplace(run.position, run);
    if (is_new) index(entry->second);
    if (record_.sweep && has_ended(run.phase)) has_spare_runs_ = true;
  }
}

/// The run at `position`, which gets a row if it was untouched.
Run& LiveWorkload::touch(std::int64_t position) {
  if (record_.untouched.contains(position)) {
    const Run& run = runs_.emplace(position, untouched_run(record_, position)).first->second;
    index(run);
    count_setback(run, 1);
    record_.untouched.remove(position);
  }
  changed_runs_.insert(position);
  has_changed_ = true;
  return runs_.at(position);
}

std::vector<Run*> LiveWorkload::runs_at(std::optional<std::int64_t> position) {
  if (position) {
    if (!is_wanted(record_, *position)) return {};
    // One that has ended and was not loaded is not here, and nothing is to be done to it.
    if (!record_.untouched.contains(*position) && !runs_.contains(*position)) return {};
    return {&touch(*position)};
  }
  std::vector<Run*> all;
  all.reserve(runs_.size());
  for (auto& [at, run] : runs_) {
    if (is_wanted(record_, at)) all.push_back(&run);
  }
  return all;
}

void LiveWorkload::index(const Run& run) {
  if (run.phase != Phase::Pending) return;
  if (run.is_handed_over()) {
    handed_over_.insert(run.position);
  } else if (run.not_before) {
    backing_off_.emplace(*run.not_before, run.position);
  } else if (!holds_back(record_, record_.waits, run.position)) {
    ready_.insert(run.position);
  }
}

/// Every change of a run's phase passes here.
void LiveWorkload::move(Run& run, Phase phase, std::optional<Reason> reason, std::string message,
                        TimePoint at, Journal& journal) {
  touch(run.position);
  if (run.phase == Phase::Pending) {
    ready_.erase(run.position);
    if (run.not_before) backing_off_.erase({*run.not_before, run.position});
    run.not_before.reset();
    handed_over_.erase(run.position);
    run.expected_start.reset();
  }
  setting_up_.erase(run.position);
  --count_for(record_.runs, run.phase);
  ++count_for(record_.runs, phase);
  run.enter(phase, reason, std::move(message), at);
  index(run);
  count_setback(run, 1);
  if (phase == Phase::Completed) count_results(run, true);
  note_phase(&run, run, journal);
}

void LiveWorkload::count_setback(const Run& run, int change) {
  if (!record_.array || (run.phase != Phase::Failed && run.phase != Phase::Stopped)) return;
  std::vector<Setback>& setbacks = record_.setbacks;
  auto kind = std::ranges::find_if(setbacks, [&](const Setback& known) {
    return known.exit_code == run.exit_code && known.reason == run.reason;
  });
  if (kind == setbacks.end()) kind = setbacks.insert(kind, {run.exit_code, *run.reason});
  kind->count += change;
  if (kind->count == 0) setbacks.erase(kind);
}

void LiveWorkload::set_untouched(std::optional<Reason> stopped) {
  const std::int64_t count = record_.untouched.count(record_.runs.total);
  (record_.untouched.stopped ? record_.runs.stopped : record_.runs.pending) -= count;
  (stopped ? record_.runs.stopped : record_.runs.pending) += count;
  record_.untouched.stopped = stopped;
  has_changed_ = true;
}

bool LiveWorkload::is_active() const {
  return record_.runs.pending + record_.runs.running > 0 || is_dormant(record_);
}

std::int64_t LiveWorkload::demand(TimePoint now) const {
  if (record_.begin > now) return 0;
  const std::int64_t handed_over = std::ssize(handed_over_);
  std::int64_t ready = record_.waits.empty() ? record_.runs.pending - std::ssize(backing_off_) -
                                                   handed_over - runs_held_for_precision()
                                             : std::ssize(ready_);
  if (record_.serving) ready = std::ssize(replicas_in_line());
  if (record_.handover.is_for_cluster()) ready = std::min(ready, most_handed_over - handed_over);
  if (!record_.array || !record_.array->parallel()) return ready;
  return std::min(ready, *record_.array->parallel() - record_.runs.running - handed_over);
}

std::optional<TimePoint> LiveWorkload::next_wake(TimePoint now) const {
  if (record_.runs.pending > 0 && record_.begin > now) return record_.begin;
  std::optional<TimePoint> first;
  if (!backing_off_.empty()) first = backing_off_.begin()->first;
  if (record_.runs.pending == 0) return first;
  for (const Wait& wait : record_.waits) {
    if (wait.until) first = std::min(*wait.until, first.value_or(*wait.until));
  }
  return first;
}

void LiveWorkload::wake(TimePoint now) {
  while (!backing_off_.empty() && backing_off_.begin()->first <= now) {
    Run& run = touch(backing_off_.extract(backing_off_.begin()).value().second);
    run.not_before.reset();
    run.reason.reset();
    index(run);
  }
}

void LiveWorkload::sum_up(Step step) {
  if (!has_changed_) return;
  const bool is_deleting = record_.phase == Phase::Deleting;
  if (has_replicas(record_)) {
    sum_up_replicas(step);
  } else if (record_.array) {
    sum_up_array(step);
  } else {
    static_cast<Status&>(record_) = runs_.at(0);
  }
  if (!is_deleting || record_.deleted_at) return;
  record_.phase = Phase::Deleting;
  if (!is_active() && !std::exchange(is_clearing_, true)) {
    step.journal.actions.emplace_back(
        ClearFiles{record_.id, record_.uuid, record_.uid, record_.handover});
  }
}

void LiveWorkload::sum_up_array(Step step) {
  const Phase phase = phase_of_array(record_, runs_);
  std::string message = describe_counts(record_);
  // What was held may have been stopped for good since, or the other way round.
  const bool has_new_end =
      phase == Phase::Stopped && (record_.reason != why_stopped(record_) || !record_.finished_at);
  if (phase == record_.phase && has_new_end && record_.finished_at) record_.finished_at = step.now;
  if (phase == record_.phase && !has_new_end) {
    // Samples may have been added to a sweep that has ended. Who stopped it comes first.
    const auto lead = has_ended(phase) ? record_.message.rfind(". ") : std::string::npos;
    if (lead != std::string::npos) message.insert(0, record_.message, 0, lead + 2);
    if (!has_ended(phase) || record_.sweep) record_.message = std::move(message);
    return;
  }
  std::optional<Reason> reason;
  if (phase == Phase::Stopping) {
    const auto lacks_credit = [](const auto& run) {
      return run.second.reason == Reason::OutOfCredit;
    };
    reason = std::ranges::any_of(runs_, lacks_credit) ? Reason::OutOfCredit : Reason::Cancelled;
  }
  if (phase == Phase::Stopped) reason = why_stopped(record_);
  if (phase == Phase::Stopped && reason == Reason::Cancelled && is_within_limit_again(record_)) {
    message =
        formatted("It is within sweep.maxFailures again, and `drover resume {}` runs the rest. {}",
                  record_.id, message);
  } else if (reason && !stop_message_.empty()) {
    message = formatted("{}. {}", stop_message_, message);
  }
  if (phase == Phase::Failed) {
    const auto worst = std::ranges::max_element(record_.setbacks, {}, [](const Setback& setback) {
      return std::pair(setback.reason != Reason::NotNeeded, setback.exit_code);
    });
    reason = worst->reason;
    record_.exit_code = worst->exit_code;
  }
  if (phase == Phase::Completed) record_.exit_code = 0;
  enter_as_whole(phase, reason, std::move(message), step);
}

void LiveWorkload::enter_as_whole(Phase phase, std::optional<Reason> reason, std::string message,
                                  Step step) {
  TimePoint at = step.now;
  if (has_ended(phase) && !record_.finished_at) {
    // Its last runs may have ended while the server was away.
    std::optional<TimePoint> last;
    for (const std::int64_t position : changed_runs_)
      last = std::max(last, runs_.at(position).finished_at);
    at = last.value_or(at);
    record_.finish(at);
  }
  const bool is_deleting = record_.phase == Phase::Deleting;
  record_.enter(phase, reason, std::move(message), at);
  if (!is_deleting) note_phase(nullptr, record_, step.journal);
}

void LiveWorkload::note(const Run* run, Event event, Journal& journal) {
  event.id = ++record_.event_count;
  event.attempt = run == nullptr ? record_.attempt : run->attempt;
  const bool is_of_one_run = run != nullptr && record_.array;
  // The workload's events show those of all its replicas.
  if (is_of_one_run && has_replicas(record_)) {
    event.message.insert(0, formatted("Replica {}: ", run->position));
  }
  journal.changes.events.push_back(
      {std::move(event), record_.id,
       is_of_one_run ? run->position : store::EventRow::whole_workload});
  has_changed_ = true;
}

void LiveWorkload::note_phase(const Run* run, const Status& status, Journal& journal) {
  const bool is_bad = status.phase == Phase::Failed || status.reason == Reason::Restored ||
                      status.reason == Reason::OutOfCredit || status.reason == Reason::Lost ||
                      status.phase == Phase::Degraded || status.phase == Phase::Debugging ||
                      status.reason == Reason::DependencyNeverSatisfied ||
                      status.reason == Reason::IdleGpus ||
                      status.reason == Reason::TooManyFailures ||
                      (status.phase == Phase::Stopping && status.reason == Reason::Preempted);
  note(run,
       {.created_at = status.since,
        .type = is_bad ? EventType::Warning : EventType::Normal,
        .phase = status.phase,
        .reason = status.reason ? name_of(*status.reason) : name_of(status.phase),
        .message = status.message},
       journal);
}

void LiveWorkload::flush(Journal& journal, bool keep_runs) {
  if (record_.runs.running == 0) set_idle_gpus(std::nullopt);
  if (std::exchange(has_new_header_, false)) {
    journal.changes.workloads.push_back(record_);
  } else if (has_changed_) {
    journal.changes.states.emplace_back(record_.id, record_);
  }
  has_changed_ = false;
  const bool lets_go = record_.array && !has_replicas(record_) && !keep_runs;
  for (const std::int64_t position : std::exchange(changed_runs_, {})) {
    journal.changes.runs.push_back(runs_.at(position));
    if (lets_go && has_ended(runs_.at(position).phase)) runs_.erase(position);
  }
  if (lets_go && std::exchange(has_spare_runs_, false)) {
    std::erase_if(runs_, [](const auto& entry) { return has_ended(entry.second.phase); });
  }
}

}  // namespace drover::control
