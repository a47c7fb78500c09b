// What a LiveWorkload's pods report between their placing and their end: a set-up, a hold for
// debugging, or idleness.

#include "control/live_workload.h"

namespace drover::control {

using engines::Observation;

void LiveWorkload::on_preparing(Run& run, const Observation& seen, Step step) {
  if (run.is_handed_over() && !seen.room.empty() && !is_being_withdrawn(run)) {
    move(run, Phase::Initializing, {}, "Setting up on " + nodes_of(run.pods), step.now,
         step.journal);
  }
  if (run.phase != Phase::Initializing || seen.message.empty() || run.message == seen.message) {
    return;
  }
  touch(run.position).message = seen.message;
  // Its progress changes every second, and one event tells that there was a set-up.
  if (setting_up_.insert(run.position).second) {
    note(&run, {.created_at = step.now, .reason = "SettingUp", .message = seen.message},
         step.journal);
  }
}

void LiveWorkload::on_debugging(Run& run, const Observation& seen, Step step) {
  if (run.held || run.phase == Phase::Stopping || !seen.reason || !seen.until) return;
  TimePoint until = *seen.until;
  if (const auto limit = run.terms->time_limit; limit && run.started_at) {
    until = std::min(until, *run.started_at + *limit);
  }
  touch(run.position).held = {*seen.reason, describe_exit(run, seen), seen.exit_code, seen.signal,
                              until};
  run.exit_code = seen.exit_code;
  run.signal = seen.signal;
  move(run, Phase::Debugging, seen.reason,
       formatted("{}. It is kept until {}: enter it with `drover shell {}`, or end it with "
                 "`drover stop`",
                 run.held->message, format_time(until),
                 record_.array
                     ? formatted("{}_{}", record_.id, record_.array->index_at(run.position))
                     : std::to_string(record_.id)),
       step.now, step.journal);
}

void LiveWorkload::on_idleness(Run& run, const Observation& seen, Step step) {
  if (run.phase != Phase::Running || seen.until.has_value() == (run.reason == Reason::Idle)) return;
  touch(run.position);
  run.reason = seen.until ? std::optional(Reason::Idle) : std::nullopt;
  run.message = seen.until ? formatted("It is idle, and will be stopped at {} unless it is used",
                                       format_time(*seen.until))
                           : "It is in use again";
  note(&run,
       {.created_at = step.now,
        .type = seen.until ? EventType::Warning : EventType::Normal,
        .reason = seen.until ? "Idle" : "Active",
        .message = run.message},
       step.journal);
}

}  // namespace drover::control
