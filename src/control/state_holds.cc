// Holding, releasing and signalling runs.

#include <algorithm>

#include "control/state.h"
#include "model/serving.h"

namespace drover::control {
namespace {

bool is_held(const Run& run) {
  return run.reason == Reason::Held;
}

bool is_waiting(const Run& run) {
  return run.phase == Phase::Pending || is_held(run);
}

/// Whether `test` holds for any of the target's runs that are in memory or untouched.
bool has_run(const LiveWorkload& workload, Target target, bool (*test)(const Run&)) {
  const Workload& record = workload.record();
  const bool has_untouched = target.position ? record.untouched.contains(*target.position)
                                             : record.untouched.count(record.runs.total) > 0;
  // A service at zero is held as its untouched runs would be.
  const bool rests = !target.position && record.untouched.stopped && runs_wanted(record) == 0;
  return ((has_untouched || rests) && test(untouched_run(record, 0))) ||
         std::ranges::any_of(workload.runs(), [&](const auto& entry) {
           return target.position.value_or(entry.first) == entry.first &&
                  is_wanted(record, entry.first) && test(entry.second);
         });
}

Failure refuse(Target target, std::string_view lack, std::string hint) {
  return fail(ErrorCode::Conflict,
              formatted("{}workload {} is not {}", target.position ? "that run of " : "",
                        target.workload, lack),
              std::move(hint));
}

}  // namespace

Result<Accepted> State::hold(Target target, const std::string& by) {
  LiveWorkload* workload = TRY(changeable(target.workload));
  if (!has_run(*workload, target, is_waiting)) {
    return refuse(target, "pending, so it cannot be held", "`drover stop` stops what is running");
  }
  workload->stop_waiting(target.position, Reason::Held, "Held by " + by, step());
  return Accepted{target};
}

Result<Accepted> State::release(Target target) {
  LiveWorkload* workload = TRY(changeable(target.workload));
  if (!has_run(*workload, target, is_held)) {
    for (const auto& [position, run] : workload->runs()) {
      if (target.position.value_or(position) != position || !run.is_handed_over() ||
          run.engine_id.empty() || workload->record().handover.kubernetes) {
        continue;
      }
      return refuse(target, "held by Drover",
                    formatted("it waits in Slurm's queue; if it is held there, use Slurm's own "
                              "`scontrol release {}`",
                              run.engine_id));
    }
    return refuse(target, "held", "`drover resume` queues what has stopped or failed");
  }
  const bool was_active = workload->is_active();
  if (!was_active) TRY(check_may_queue(workload->record()));
  workload->release(target.position, step());
  return enqueue(*workload, was_active, {target});
}

Result<Accepted> State::restart_held(Target target, const std::string& by) {
  LiveWorkload* workload = TRY(changeable(target.workload));
  workload->restart_held(target.position, "Held by " + by, step());
  note_stopping(*workload);
  return Accepted{target};
}

Result<Accepted> State::stop_waiting(Target target, const std::string& by) {
  LiveWorkload* workload = find(target.workload);
  if (workload != nullptr && workload->record().phase != Phase::Deleting) {
    workload->stop_waiting(target.position, Reason::Cancelled, "Stopped by " + by, step());
    mark(target.workload);
  }
  return Accepted{target};
}

Result<std::vector<std::string>> State::note_signal(Target target, const std::string& message) {
  LiveWorkload* workload = find(target.workload);
  std::vector<std::string> keys;
  if (workload != nullptr) keys = workload->note_signal(target.position, message, step());
  if (keys.empty()) {
    return refuse(target, "running, so it cannot be signalled", "`drover get` shows its phase");
  }
  mark(target.workload);
  return keys;
}

}  // namespace drover::control
