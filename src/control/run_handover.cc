// A LiveWorkload's runs in the hands of an engine that has a queue of its own.

#include <algorithm>

#include "base/text.h"
#include "control/live_workload.h"
#include "model/host_list.h"

namespace drover::control {

using engines::Observation;

std::string nodes_of(const std::vector<PodRecord>& pods) {
  std::vector<std::string> names;
  for (const PodRecord& pod : pods) {
    if (names.empty() || names.back() != pod.node) names.push_back(pod.node);
  }
  return names.size() == 1 ? names[0] : compress_host_list(names);
}

bool is_being_withdrawn(const Run& run) {
  return run.is_handed_over() &&
         (run.reason == Reason::Held || run.reason == Reason::Cancelled ||
          run.reason == Reason::Restarting || run.reason == Reason::OutOfCredit ||
          run.reason == Reason::TooManyFailures || run.reason == Reason::NextPool);
}

/// It stays Pending, since what is known of it may be old: it may be running, or have ended.
void LiveWorkload::withdraw(Run& run, Reason reason, const std::string& message, Step step) {
  if (run.reason == reason || run.reason == Reason::Cancelled) return;
  touch(run.position).reason = reason;
  run.message = message;
  note(&run, {.created_at = step.now, .reason = "Withdrawing", .message = message}, step.journal);
  step.journal.actions.emplace_back(WithdrawPod{pod_key(record_, run)});
}

bool LiveWorkload::withdraw_for_credit(const std::string& message, Step step) {
  bool has_any = false;
  for (const std::int64_t position : handed_over_) {
    Run& run = runs_.at(position);
    if (run.terms->rate == Money{} || is_being_withdrawn(run)) continue;
    withdraw(run, Reason::OutOfCredit, message, step);
    has_any = true;
  }
  return has_any;
}

void LiveWorkload::hand_over(Run& run, std::string message, Step step) {
  ready_.erase(run.position);
  index(run);
  run.reason = Reason::EngineQueue;
  run.message = std::move(message);
  note(&run, {.created_at = step.now, .reason = "HandedOver", .message = run.message},
       step.journal);
}

void LiveWorkload::attach(const engines::FoundJob& job, const std::string& handle, Money rate,
                          Step step) {
  Run& run = touch(0);
  seat(run, job.room, handle, rate, record_.created_at);
  run.engine_id = job.engine_id;
  run.restarts = job.restarts;
  run.attempt += job.restarts;
  hand_over(run, formatted("Found as job {} in pool {}", job.engine_id, run.pods[0].pool), step);
  step.journal.actions.emplace_back(FollowPod{known_pod(run)});
}

void LiveWorkload::reseat(std::int64_t position, std::vector<Placement> room, Money rate,
                          std::optional<TimePoint> since) {
  Run& run = touch(position);
  run.pods.resize(room.size());
  for (std::size_t rank = 0; rank < room.size(); ++rank) {
    static_cast<Placement&>(run.pods[rank]) = std::move(room[rank]);
  }
  run.terms->rate = rate;
  if (since) run.terms->placed_at = *since;
}

const Run* LiveWorkload::first_handed_over() const {
  return handed_over_.empty() ? nullptr : &runs_.at(*handed_over_.begin());
}

void LiveWorkload::on_accepted(Run& run, const Observation& seen, Step step) {
  if (run.engine_id != seen.engine_id) {
    touch(run.position).engine_id = seen.engine_id;
    if (run.is_handed_over() && !is_being_withdrawn(run)) {
      run.reason = Reason::EngineQueue;
      run.message = seen.message;
    }
    note(&run, {.created_at = step.now, .reason = "Accepted", .message = seen.message},
         step.journal);
  }
  if (run.phase != Phase::Stopping) step.journal.actions.emplace_back(ReleasePod{seen.key});
}

void LiveWorkload::on_queued(Run& run, const Observation& seen, Step step) {
  if (run.phase == Phase::Initializing) {
    move(run, Phase::Pending, seen.reason, seen.message, step.now, step.journal);
  }
  if (!run.is_handed_over() || is_being_withdrawn(run)) return;
  if (run.expected_start != seen.expected_start)
    touch(run.position).expected_start = seen.expected_start;
  if (run.reason == seen.reason && run.message == seen.message) return;
  touch(run.position).reason = seen.reason;
  run.message = seen.message;
  note(&run,
       {.created_at = step.now,
        .type = seen.reason == Reason::Unreachable ? EventType::Warning : EventType::Normal,
        .reason = name_of(seen.reason.value_or(Reason::EngineQueue)),
        .message = seen.message},
       step.journal);
}

/// The next attempt is the same job, so it keeps the pods, the handle and any request to stop.
void LiveWorkload::on_requeued(Run& run, const Observation& seen, Step step) {
  const TimePoint at = seen.finished_at;
  const bool lost_node = seen.reason == Reason::NodeFailure;
  touch(run.position).finish(at);
  Run& closed = step.journal.changes.runs.emplace_back(run);
  closed.superseded = true;
  closed.exit_code = seen.exit_code;
  closed.signal = seen.signal;
  closed.enter(lost_node ? Phase::Failed : Phase::Stopped, seen.reason, seen.message, at);
  if (seen.reason != Reason::Requeued) {
    note(&run,
         {.created_at = at,
          .type = EventType::Warning,
          .reason = name_of(seen.reason.value_or(Reason::Requeued)),
          .message = seen.message},
         step.journal);
  }
  if (lost_node) pass_over_pool(run, "lost its node", step);
  if (seen.reason == Reason::Preempted) pass_over_pool(run, "preempted it", step);
  ++run.attempt;
  ++run.restarts;
  run.reopen();
  run.checkpoint_at.reset();
  run.held.reset();
  run.terms->placed_at = at;
  for (PodRecord& pod : run.pods) {
    static_cast<PodFate&>(pod) = {};
    pod.used.reset();
  }
  if (run.phase == Phase::Stopping) return;
  move(run, Phase::Pending, seen.reason == Reason::Preempted ? Reason::Preempted : Reason::Requeued,
       seen.message, std::max(at, run.since), step.journal);
}

}  // namespace drover::control
