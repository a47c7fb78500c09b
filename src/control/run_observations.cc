// What an engine reports of a LiveWorkload's pods.

#include <algorithm>

#include "base/text.h"
#include "billing/prices.h"
#include "control/live_workload.h"

namespace drover::control {
namespace {

using engines::Observation;
using Kind = Observation::Kind;

/// Bounded, since it may be the job that takes its node down.
constexpr int node_failures_outlasted = 5;

constexpr std::size_t longest_event_reason = 64;
constexpr std::size_t longest_event_message = 1024;

bool is_own_end(std::optional<Reason> reason) {
  return !reason || reason == Reason::NonZeroExit || reason == Reason::TimeLimit ||
         reason == Reason::OutOfMemory || reason == Reason::OutOfGpuMemory ||
         reason == Reason::Evicted || reason == Reason::Unhealthy;
}

bool degrades(std::optional<Reason> reason) {
  return reason == Reason::Suspended || reason == Reason::PodsMissing || reason == Reason::Unready;
}

/// Whoever may write an event in a cluster chooses its words.
std::string shortened(std::string_view text, std::size_t most) {
  return printable(text.substr(0, most)) + (text.size() > most ? "..." : "");
}

Observation as_held(Observation exit, const HeldFailure& failure) {
  exit.reason = failure.reason;
  exit.message = failure.message;
  exit.exit_code = failure.exit_code;
  exit.signal = failure.signal;
  return exit;
}

}  // namespace

Duration back_off_after(int failures) {
  return std::min<Duration>(1s * (1 << std::min(failures - 1, 10)), 5min);
}

const Run* LiveWorkload::subject_of(std::int64_t position, const Observation& seen) const {
  const auto entry = runs_.find(position);
  if (entry == runs_.end()) return nullptr;
  const Run& run = entry->second;
  const bool is_current =
      run.is_with_engine() && run.restarts == seen.restarts && pod_key(record_, run) == seen.key;
  return is_current ? &run : nullptr;
}

PodNews LiveWorkload::observe(std::int64_t position, const Observation& seen, Step step) {
  Run& run = runs_.at(position);
  if (seen.kind == Kind::checkpointed) {
    if (seen.checkpoint_at > run.checkpoint_at) touch(position).checkpoint_at = seen.checkpoint_at;
    return {.checkpoint_at = run.checkpoint_at};
  }
  if (seen.kind == Kind::event) {
    note(&run,
         {.created_at = step.now,
          .type = seen.is_warning ? EventType::Warning : EventType::Normal,
          .reason = shortened(seen.event, longest_event_reason),
          .message = shortened(seen.message, longest_event_message)},
         step.journal);
    return {};
  }

  for (std::size_t rank = 0; rank < std::min(seen.pods.size(), run.pods.size()); ++rank) {
    PodFate& fate = touch(position).pods[rank];
    const bool failed_first = run.held ? fate.failed_first : seen.pods[rank].failed_first;
    fate = seen.pods[rank];
    fate.failed_first = failed_first;
  }
  PodNews news{.has_ended = true};
  if (seen.started_at) on_started(run, seen, step);
  if (seen.kind == Kind::started) on_idleness(run, seen, step);
  if (seen.kind == Kind::exited) {
    for (std::size_t rank = 0; rank < std::min(seen.used.size(), run.pods.size()); ++rank) {
      touch(position).pods[rank].used = seen.used[rank];
    }
    if (run.started_at && is_own_end(seen.reason)) {
      news.whole_length = std::max(seen.finished_at - *run.started_at, 0ms);
    }
    // With no exit code, the runner was lost, and nobody knows when.
    if (run.started_at &&
        (seen.did_work || (seen.exit_code && seen.reason != Reason::LaunchFailure))) {
      news.spell = charge(run, seen.finished_at);
    }
    news.keeps_room = seen.is_requeued;
    if (seen.is_requeued) {
      on_requeued(run, seen, step);
    } else {
      note_exit(run, seen, step);
      on_exited(run, run.held ? as_held(seen, *run.held) : seen, step);
    }
  } else if (seen.kind == Kind::absent && (run.started_at || run.phase == Phase::Stopping)) {
    on_exited(
        run,
        {.key = seen.key,
         .message = run.started_at ? "Its runner has gone, and so have the runner's records" : "",
         .finished_at = step.now,
         .reason = run.started_at ? Reason::NodeFailure : Reason::Cancelled},
        step);
  } else {
    if (seen.kind == Kind::absent) step.journal.actions.emplace_back(start_action(run));
    if (seen.kind == Kind::accepted) on_accepted(run, seen, step);
    if (seen.kind == Kind::preparing) on_preparing(run, seen, step);
    if (seen.kind == Kind::debugging) on_debugging(run, seen, step);
    if (seen.kind == Kind::queued) on_queued(run, seen, step);
    if (seen.kind == Kind::delayed || seen.kind == Kind::unreachable) on_trouble(run, seen, step);
    news.has_ended = false;
  }
  if (run.phase == Phase::Failed) keep_to_failure_limit(step);
  return news;
}

void LiveWorkload::on_started(Run& run, const Observation& seen, Step step) {
  if (!seen.engine_id.empty() && seen.engine_id != run.engine_id) {
    touch(run.position).engine_id = seen.engine_id;
  }
  const bool is_degraded = seen.kind == Kind::started && degrades(seen.reason);
  const bool is_waiting = run.phase == Phase::Initializing || run.is_handed_over();
  const bool is_as_before = run.phase == Phase::Degraded
                                ? run.reason == seen.reason && run.message == seen.message
                                : !is_degraded;
  if (run.started_at && !is_waiting && run.reason != Reason::Unreachable && is_as_before) return;
  touch(run.position);
  const bool had_started = run.started_at.has_value();
  if (!had_started) run.started_at = seen.started_at;
  if (record_.array && !record_.started_at) record_.started_at = seen.started_at;
  const std::string message = "Started on " + nodes_of(run.pods);
  if (run.reason == Reason::Unreachable && seen.kind != Kind::unreachable) {
    run.reason.reset();
    run.message = message;
  }
  if (is_waiting && seen.reason != Reason::LaunchFailure) {
    if (is_being_withdrawn(run)) {
      note(&run,
           {.created_at = step.now,
            .type = EventType::Warning,
            .reason = "NotWithdrawn",
            .message = "It had started already, and is left to run"},
           step.journal);
    }
    // A cluster's times are whole seconds, and begin with the set-up.
    const bool was_setting_up = had_started && seen.kind != Kind::exited;
    const TimePoint at = std::max(was_setting_up ? step.now : *seen.started_at, run.since);
    if (seen.kind == Kind::preparing) {
      if (run.is_handed_over())
        move(run, Phase::Initializing, {}, "Setting up on " + nodes_of(run.pods), at, step.journal);
    } else {
      move(run, Phase::Running, {}, message, at, step.journal);
      forget_passed_pools();
    }
  }
  if (run.phase == Phase::Degraded && is_degraded && run.reason == seen.reason) {
    run.message = seen.message;
  } else if ((run.phase == Phase::Running || run.phase == Phase::Degraded) && is_degraded) {
    move(run, Phase::Degraded, seen.reason, seen.message, step.now, step.journal);
  } else if (run.phase == Phase::Degraded && seen.kind == Kind::started) {
    const char* lead = run.reason == Reason::Suspended ? "Resumed on " : "Ready on ";
    move(run, Phase::Running, {}, lead + nodes_of(run.pods), step.now, step.journal);
  }
}

billing::Spell LiveWorkload::charge(Run& run, TimePoint end) {
  const Money cost = billing::cost_of(run.terms->rate, end - *run.started_at);
  run.cost = std::min(run.cost + cost, most_money);
  record_.cost = std::min(record_.cost + cost, most_money);
  return {
      .payer = {record_.project, record_.user},
      .workload = record_.id,
      .index = record_.array ? std::optional(record_.array->index_at(run.position)) : std::nullopt,
      .attempt = run.attempt,
      .pool = run.pods[0].pool,
      .held = total_of(run.placements()),
      .rate = run.terms->rate,
      .start = *run.started_at,
      .end = end};
}

void LiveWorkload::on_trouble(Run& run, const Observation& seen, Step step) {
  const bool is_delay = seen.kind == Kind::delayed;
  const std::string message = is_delay ? "It cannot start yet: " + seen.message : seen.message;
  if (run.message == message) return;
  const bool keeps_intent =
      is_being_withdrawn(run) || (run.phase == Phase::Stopping && !is_delay && !seen.started_at);
  if (!keeps_intent) touch(run.position).message = message;
  if ((run.phase == Phase::Running || run.is_handed_over()) && !is_delay && !keeps_intent)
    run.reason = Reason::Unreachable;
  note(&run,
       {.created_at = step.now,
        .type = EventType::Warning,
        .reason = is_delay ? "Delayed" : "Unreachable",
        .message = message},
       step.journal);
}

void LiveWorkload::on_exited(Run& run, const Observation& seen, Step step) {
  step.journal.actions.emplace_back(RemovePod{seen.key});
  std::optional<Reason> intent =
      run.phase == Phase::Stopping || is_being_withdrawn(run) ? run.reason : std::nullopt;
  // What its engine has lost track of may have run, so it does not go on to another pool.
  if (intent == Reason::NextPool && seen.reason == Reason::Lost) intent.reset();
  const TimePoint at = seen.finished_at;
  run.exit_code = seen.exit_code;
  run.signal = seen.signal;
  run.results = seen.results;
  run.finish(at);
  if (seen.lost_output > 0) {
    note(&run,
         {.created_at = at,
          .type = EventType::Warning,
          .reason = "LogTruncated",
          .message = formatted("{} of output is not in the log, which reached limits.logSize or "
                               "found the disk full",
                               format_bytes_roughly({seen.lost_output}))},
         step.journal);
  }

  if (run.handle.empty() && !seen.started_at && seen.reason == Reason::NodeFailure) {
    return move(run, Phase::Stopped, Reason::Restored, restored_message, at, step.journal);
  }
  const bool was_evicted = intent == Reason::Preempted || intent == Reason::WindowEnded ||
                           intent == Reason::NextPool ||
                           (intent == Reason::OutOfCredit && run.is_handed_over());
  if (was_evicted && !is_own_end(seen.reason) && !run.held) return requeue(run, at, step);
  if (intent) run.not_before.reset();
  const bool was_given_back =
      seen.reason == Reason::Requeued ||
      (seen.reason == Reason::Preempted && (run.terms->preemptible || outlasts_pool()));
  if (was_given_back && !intent) {
    move(run, Phase::Stopping, seen.reason, seen.message, at, step.journal);
    return requeue(run, at, step);
  }
  // A replica's own end is never its last word, even if it came as it was being stopped.
  const bool was_let_go =
      record_.serving && (intent == Reason::Cancelled || intent == Reason::OutOfCredit);
  if (seen.reason == Reason::Cancelled || seen.reason == Reason::Lost || was_given_back ||
      was_let_go) {
    const std::string who = intent && intent != Reason::Restarting ? run.message : "Stopped";
    move(run, Phase::Stopped, intent ? intent : seen.reason,
         seen.message.empty() ? who : formatted("{}. {}", who, seen.message), at, step.journal);
  } else if (seen.reason == Reason::Idle) {
    move(run, Phase::Stopped, Reason::Idle, seen.message, at, step.journal);
  } else {
    move(run, seen.reason ? Phase::Failed : Phase::Completed, seen.reason,
         run.held ? seen.message : describe_exit(run, seen), at, step.journal);
  }

  if (intent == Reason::Restarting) return run_again(run, step);
  if (intent == Reason::Held) return restart_held(run.position, "Held until it is released", step);
  if (intent && !was_evicted) return;
  const bool revives = should_revive(run);
  if (!revives && (run.phase != Phase::Failed || run.failures >= retries_after(run.reason))) return;
  if (run.reason == Reason::NodeFailure) pass_over_pool(run, "lost its node", step);
  if (run.reason == Reason::Evicted) pass_over_pool(run, "evicted it", step);
  return revives ? revive(run, step) : retry(run, step);
}

/// Only the attempt is Stopped. The run goes straight back to Pending, and uses up no retry.
void LiveWorkload::requeue(Run& run, TimePoint at, Step step) {
  const std::optional<Reason> reason = run.reason;
  const std::string cause = run.message;
  std::string message = "Queued again in " + record_.queue;
  if (run.not_before) {
    const Duration pause = *run.not_before - run.since;
    run.not_before = step.now + pause;
    message = formatted("It was preempted for its idle GPUs, and is queued again after {}",
                        format_duration(pause));
  } else if (reason == Reason::Preempted) {
    pass_over_pool(run, "preempted it", step);
  } else if (reason == Reason::Requeued) {
    pass_over_pool(run, "gave it back before it had started", step);
  }
  begin_attempt(run, step.journal);
  step.journal.changes.runs.back().enter(Phase::Stopped, reason, cause, at);
  move(run, Phase::Pending, reason, std::move(message), step.now, step.journal);
}

int LiveWorkload::retries_after(std::optional<Reason> reason) const {
  const bool outlasts = record_.outlasts_nodes && reason == Reason::NodeFailure;
  const bool falls_back =
      outlasts_pool() && (reason == Reason::NodeFailure || reason == Reason::Evicted);
  return std::max({record_.retries, outlasts ? node_failures_outlasted : 0,
                   falls_back ? static_cast<int>(record_.pools.size()) - 1 : 0});
}

void LiveWorkload::retry(Run& run, Step step) {
  const Duration delay = back_off_after(++run.failures);
  const std::string message = formatted("Attempt {} failed as {}; retry {} of {} follows after {}",
                                        run.attempt, name_of(*run.reason), run.failures,
                                        retries_after(run.reason), format_duration(delay));
  run.not_before = *run.finished_at + delay;
  begin_attempt(run, step.journal);
  move(run, Phase::Pending, Reason::BackOff, message, step.now, step.journal);
}

std::string LiveWorkload::describe_exit(const Run& run, const Observation& seen) const {
  // After an update, the header no longer has the limits that the run had.
  const bool is_current = run.revision == record_.revision;
  if (seen.reason == Reason::TimeLimit) {
    return formatted(
        "It reached its time limit{}. {}",
        is_current && record_.time_limit ? " of " + format_duration(*record_.time_limit) : "",
        seen.message);
  }
  if (seen.reason != Reason::OutOfMemory) return seen.message;
  if (is_current && record_.memory == Bytes{}) {
    return "The machine ran out of memory, and the kernel killed one of its processes. " +
           seen.message;
  }
  return formatted(
      "It ran out of memory{}; ask for more with --memory, and raise any --memory-limit. {}",
      is_current && run.pods.size() == 1 ? ", of which it asked for " + format_bytes(record_.memory)
                                         : "",
      seen.message);
}

}  // namespace drover::control
