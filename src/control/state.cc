// How State follows up changes. Its commands are in state_commands.cc, and its answers in
// state_answers.cc.

#include "control/state.h"

#include "base/text.h"
#include "control/dependencies.h"

namespace drover::control {

scheduler::Request request_of(const WorkloadHeader& header) {
  return {header.resources(), header.exclusive, header.pools};
}

State::State(store::LiveState stored, std::string handle, TimePoint now)
    : next_id_(stored.next_id), handle_(std::move(handle)), now_(now) {
  for (store::LoadedWorkload& loaded : stored.workloads) {
    const std::int64_t id = loaded.workload.id;
    LiveWorkload& workload = workloads_.emplace(id, std::move(loaded)).first->second;
    for (const auto& [position, run] : workload.runs()) {
      if (has_pod(run.phase)) scheduler_.occupy(id, *run.placement);
    }
    for (const Wait& wait : workload.record().waits) dependents_[wait.workload].insert(id);
    if (workload.record().phase == Phase::Deleting) workload.begin_deletion("Deleted", step());
    if (stored.behind) workload.distrust(step());
    mark(id);
  }
}

LiveWorkload* State::find(std::int64_t id) {
  const auto entry = workloads_.find(id);
  return entry == workloads_.end() ? nullptr : &entry->second;
}

void State::mark(std::int64_t id) {
  unsettled_.insert(id);
  unflushed_.insert(id);
}

void State::take_in(store::LoadedWorkload loaded) {
  const std::int64_t id = loaded.workload.id;
  if (LiveWorkload* workload = find(id)) {
    workload->add_runs(loaded.runs);
  } else {
    workloads_.emplace(id, std::move(loaded));
  }
}

void State::unpin(std::int64_t id) {
  if (--pins_[id] <= 0) pins_.erase(id);
  if (has(id)) unflushed_.insert(id);
}

void State::observe(const engines::Observation& seen) {
  const auto parts = split(seen.key, '.');
  const std::int64_t id = parse_integer(parts[0]).value_or(0);
  LiveWorkload* workload = find(id);
  if (workload == nullptr || parts.size() < 2) return;
  if (const auto freed = workload->observe(parse_integer(parts[1]).value_or(0), seen, step())) {
    scheduler_.release(*freed);
  }
  mark(id);
}

Journal State::advance(bool may_start) {
  while (!wakes_.empty() && wakes_.begin()->first <= now_) {
    const std::int64_t id = wakes_.extract(wakes_.begin()).value().second;
    if (LiveWorkload* workload = find(id)) {
      workload->wake(now_);
      mark(id);
    }
  }
  settle();
  if (may_start) {
    for (scheduler::Start& start : scheduler_.decide()) {
      workloads_.at(start.workload).place(std::move(start.placement), handle_, step());
      unflushed_.insert(start.workload);
    }
  }
  for (const std::int64_t id : std::exchange(unflushed_, {})) {
    LiveWorkload& workload = workloads_.at(id);
    workload.sum_up(step());
    workload.flush(journal_, pins_.contains(id));
    if (has_ended(workload.record().phase) && !pins_.contains(id)) workloads_.erase(id);
  }
  return std::exchange(journal_, {});
}

/// Brings the queue up to date, and follows each change down the chains of dependencies.
void State::settle() {
  while (!unsettled_.empty()) {
    const std::int64_t id = unsettled_.extract(unsettled_.begin()).value();
    LiveWorkload& workload = workloads_.at(id);
    // An array between two of its runs is summed up after the next has started, or it would
    // flicker through Pending.
    if (!workload.record().array || !workload.is_active()) workload.sum_up(step());
    update_queue(workload);

    const auto dependents = dependents_.extract(id);
    if (!dependents) continue;
    for (const std::int64_t dependent : dependents.mapped()) {
      if (LiveWorkload* waiting = find(dependent)) review_waits(*waiting, id);
    }
  }
}

/// Judges its dependencies on the workload that `changed`, or all of them.
void State::review_waits(LiveWorkload& workload, std::optional<std::int64_t> changed) {
  if (!workload.is_active()) return;  // `resume` judges them afresh.
  const std::int64_t id = workload.record().id;
  std::vector<Wait> left;
  std::optional<Wait> hopeless;
  for (const Wait& wait : workload.record().waits) {
    Verdict verdict = Verdict::waiting;
    if (!changed || changed == wait.workload) {
      const LiveWorkload* other = find(wait.workload);
      verdict = judge(wait.outcome, other == nullptr ? nullptr : &other->record());
      if (verdict == Verdict::waiting) dependents_[wait.workload].insert(id);
    }
    if (verdict == Verdict::never) hopeless = wait;
    if (verdict != Verdict::met) left.push_back(wait);
  }
  if (left.size() == workload.record().waits.size() && !hopeless) return;
  workload.set_waits(std::move(left));
  if (hopeless) {
    workload.stop(std::nullopt, Reason::DependencyNeverSatisfied,
                  formatted("It waited for {}, which it did not", describe(*hopeless)), step());
  }
  mark(id);
}

void State::update_queue(const LiveWorkload& workload) {
  const Workload& record = workload.record();
  scheduler_.set_demand({record.id, record.priority, request_of(record), workload.demand(now_)});
  if (const auto wake = workload.next_wake(now_)) wakes_.emplace(*wake, record.id);
}

std::optional<TimePoint> State::next_wake() const {
  if (wakes_.empty()) return std::nullopt;
  return wakes_.begin()->first;
}

}  // namespace drover::control
