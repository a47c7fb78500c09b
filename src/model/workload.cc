#include "model/workload.h"

#include <algorithm>

namespace drover {
namespace {

/// Never negative, since the clock may be set back.
Duration elapsed(TimePoint from, TimePoint to) {
  return std::max(to - from, Duration::zero());
}

}  // namespace

void Status::enter(Phase next, std::optional<Reason> why, std::string text, TimePoint at) {
  pending_time = pending_time_at(at);
  since = at;
  phase = next;
  reason = why;
  message = std::move(text);
}

void Status::finish(TimePoint at) {
  run_time = run_time_at(at);
  finished_at = at;
}

void Status::reopen() {
  exit_code.reset();
  signal.reset();
  started_at.reset();
  finished_at.reset();
}

Duration Status::run_time_at(TimePoint moment) const {
  return run_time + (started_at && !finished_at ? elapsed(*started_at, moment) : Duration::zero());
}

Duration Status::pending_time_at(TimePoint moment) const {
  return pending_time + (phase == Phase::Pending ? elapsed(since, moment) : Duration::zero());
}

bool UntouchedRuns::contains(std::int64_t position) const {
  return position >= first && !std::ranges::binary_search(exceptions, position);
}

void UntouchedRuns::remove(std::int64_t position) {
  exceptions.insert(std::ranges::lower_bound(exceptions, position), position);
  auto kept = exceptions.begin();
  for (; kept != exceptions.end() && *kept == first; ++kept) ++first;
  exceptions.erase(exceptions.begin(), kept);
}

Run untouched_run(const Workload& workload, std::int64_t position) {
  Run run{.workload = workload.id, .position = position};
  run.enter(workload.untouched.stopped ? Phase::Stopped : Phase::Pending,
            workload.untouched.stopped, "", workload.created_at);
  return run;
}

std::int64_t count_not_needed(const Workload& workload) {
  std::int64_t count = workload.untouched.stopped == Reason::NotNeeded
                           ? workload.untouched.count(workload.runs.total)
                           : 0;
  for (const Setback& setback : workload.setbacks) {
    if (setback.reason == Reason::NotNeeded) count += setback.count;
  }
  return count;
}

std::string pod_key(const WorkloadHeader& workload, const Run& run) {
  return formatted("{}.{}.{}.{}", workload.id, run.position, run.attempt - run.restarts,
                   workload.uuid);
}

}  // namespace drover
