#include "control/dependencies.h"

namespace drover::control {

Verdict judge(Outcome outcome, const Workload* other) {
  if (other == nullptr) return outcome == Outcome::any ? Verdict::met : Verdict::never;
  if (outcome == Outcome::start && (other->started_at || other->attempt > 1)) return Verdict::met;

  // By the counts, since the phase of a workload that is being deleted says only that.
  const RunCounts& runs = other->runs;
  const bool is_deleted = other->phase == Phase::Deleting || other->deleted_at;
  const bool is_set_aside = other->reason == Reason::Held || other->reason == Reason::Restored;
  if (runs.pending + runs.running > 0 || (is_set_aside && !is_deleted)) return Verdict::waiting;

  const bool has_completed = runs.completed == runs.total;
  if (outcome == Outcome::any) return Verdict::met;
  if (outcome == Outcome::failure) return has_completed ? Verdict::never : Verdict::met;
  if (has_completed) return Verdict::met;
  const bool may_be_resumed = runs.stopped > 0 && other->reason == Reason::Cancelled && !is_deleted;
  return may_be_resumed ? Verdict::waiting : Verdict::never;
}

std::string describe(const Wait& wait) {
  const char* verb = "end";
  if (wait.outcome == Outcome::success) verb = "complete";
  if (wait.outcome == Outcome::failure) verb = "fail";
  if (wait.outcome == Outcome::start) verb = "start";
  return formatted("workload {} to {}", wait.workload, verb);
}

}  // namespace drover::control
