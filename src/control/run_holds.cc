// Holding, releasing and signalling a LiveWorkload's runs.

#include "control/live_workload.h"

namespace drover::control {

void LiveWorkload::stop_waiting(std::optional<std::int64_t> position, Reason reason,
                                const std::string& message, Step step) {
  const auto is_ended_too = [&](std::optional<Reason> why) {
    return why == Reason::Held && reason != Reason::Held;
  };
  if (!position) {
    stop_message_ = message;
    if (!record_.untouched.stopped || is_ended_too(record_.untouched.stopped))
      set_untouched(reason);
  }
  for (Run* run : runs_at(position)) {
    if (run->is_handed_over()) {
      withdraw(*run, reason, message, step);
      continue;
    }
    if (run->phase != Phase::Pending && (has_pod(run->phase) || !is_ended_too(run->reason)))
      continue;
    count_setback(*run, -1);
    run->finish(step.now);
    move(*run, Phase::Stopped, reason, message, step.now, step.journal);
  }
}

void LiveWorkload::release(std::optional<std::int64_t> position, Step step) {
  if (!position && record_.untouched.stopped == Reason::Held) set_untouched(std::nullopt);
  for (Run* run : runs_at(position)) {
    if (run->reason != Reason::Held) continue;
    if (run->is_handed_over()) {
      withdraw(*run, Reason::Restarting, "It will be queued again once it is withdrawn", step);
    } else if (has_pod(run->phase)) {
      ask_to_stop(*run, Reason::Restarting, "It will be queued again once it has stopped", step);
    } else {
      run_again(*run, step);
    }
  }
  reopen_array();
}

void LiveWorkload::restart_held(std::optional<std::int64_t> position, const std::string& message,
                                Step step) {
  if (!position) set_untouched(std::nullopt);
  for (Run* run : runs_at(position)) {
    if (has_ended(run->phase)) run_again(*run, step);
    if (has_pod(run->phase)) ask_to_stop(*run, Reason::Held, message, step);
  }
  reopen_array();
  stop_waiting(position, Reason::Held, message, step);
}

std::vector<std::string> LiveWorkload::note_signal(std::optional<std::int64_t> position,
                                                   const std::string& message, Step step) {
  std::vector<std::string> keys;
  for (const auto& [at, run] : runs_) {
    if (position.value_or(at) == at && has_pod(run.phase)) keys.push_back(pod_key(record_, run));
  }
  if (keys.empty()) return keys;
  note(position ? &runs_.at(*position) : nullptr,
       {.created_at = step.now, .reason = "Signalled", .message = message}, step.journal);
  return keys;
}

}  // namespace drover::control
