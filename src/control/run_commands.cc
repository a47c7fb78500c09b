// What users and the scheduler ask of a LiveWorkload.

#include <algorithm>

#include "base/text.h"
#include "control/live_workload.h"
#include "model/serving.h"

namespace drover::control {
namespace {

std::string describe(const std::vector<PodRecord>& pods) {
  std::set<int> numbers;
  bool is_part = false;
  for (const PodRecord& pod : pods) {
    numbers.insert(pod.gpus.begin(), pod.gpus.end());
    is_part = is_part || pod.resources.gpus < whole(std::ssize(pod.gpus));
  }
  std::vector<std::string> gpus;
  gpus.reserve(numbers.size());
  for (const int gpu : numbers) gpus.push_back(std::to_string(gpu));
  std::string text = formatted("Placed {}on {} in pool {}",
                               pods.size() == 1 ? "" : formatted("as {} pods ", pods.size()),
                               nodes_of(pods), pods[0].pool);
  if (gpus.empty()) return text;
  return formatted("{}, on {}GPU{} {}", text, is_part ? "a part of " : "",
                   gpus.size() == 1 ? "" : "s", join(gpus, ","));
}

std::vector<PodRecord> pods_in(std::vector<Placement> room, const WorkloadHeader& header) {
  if (header.is_one_piece()) room = divide(room[0], header.groups);
  std::vector<PodRecord> pods;
  pods.reserve(room.size());
  for (Placement& placement : room) pods.push_back({std::move(placement)});
  auto pod = pods.begin();
  for (const PodGroup& group : header.groups) {
    for (std::int64_t i = 0; i < group.count; ++i) (pod++)->role = group.role;
  }
  return pods;
}

}  // namespace

std::int64_t LiveWorkload::place(std::vector<Placement> room, const std::string& handle, Money rate,
                                 Step step) {
  const std::int64_t first = ready_.empty() ? record_.untouched.first : *ready_.begin();
  Run& run = touch(record_.serving ? replicas_in_line().at(0) : first);
  seat(run, std::move(room), handle, rate, step.now);
  note_choice_of_pool(run, step);
  if (run.pods[0].node.empty()) {
    hand_over(run, "Handed over to pool " + run.pods[0].pool, step);
  } else {
    move(run, Phase::Initializing, {}, describe(run.pods), step.now, step.journal);
  }
  step.journal.actions.emplace_back(start_action(run));
  return run.position;
}

void LiveWorkload::seat(Run& run, std::vector<Placement> room, const std::string& handle,
                        Money rate, TimePoint now) {
  record_.pool = room[0].pool;
  const WorkloadHeader& header = header_of(run.position);
  run.pods = pods_in(std::move(room), header);
  run.revision = header.revision;
  run.handle = handle;
  run.terms = {
      header.queue, header.priority, header.preemptible, header.time_limit, header.licenses, now,
      rate};
}

void LiveWorkload::evict(std::int64_t position, Reason reason, const std::string& message,
                         Step step) {
  ask_to_stop(runs_.at(position), reason, message, step);
}

StartPod LiveWorkload::start_action(const Run& run) const {
  return {{.key = pod_key(record_, run),
           .id = record_.id,
           .uuid = record_.uuid,
           .position = run.position,
           .attempt = run.attempt,
           .uid = record_.uid,
           .pods = run.placements(),
           .handover = header_of(run.position).handover,
           .preemptible = run.terms->preemptible,
           .will_be_retried = run.failures < record_.retries,
           .user = record_.user,
           .run_id = has_replicas(record_) ? 0 : record_.run_ids().id_at(run.position)},
          run.revision};
}

engines::KnownPod LiveWorkload::known_pod(const Run& run) const {
  return {.key = pod_key(record_, run),
          .uid = record_.uid,
          .handle = run.handle,
          .pods = run.placements(),
          .stopping = run.phase == Phase::Stopping,
          .has_started = run.started_at.has_value(),
          .shared_dir = record_.handover.shared_dir,
          .engine_id = run.engine_id,
          .restarts = run.restarts,
          .is_external = record_.external,
          .withdrawing = is_being_withdrawn(run),
          .kubernetes = record_.handover.kubernetes};
}

void LiveWorkload::stop(std::optional<std::int64_t> position, Reason reason,
                        const std::string& message, Step step) {
  if (!is_active()) return;
  stop_message_ = position ? "" : message;
  if (!position && !record_.untouched.stopped) set_untouched(reason);
  for (Run* run : runs_at(position)) stop_run(*run, reason, message, step);
  if (!record_.serving) return;
  for (auto& [at, run] : runs_) {
    if (position.value_or(at) == at && !is_wanted(record_, at))
      stop_run(run, reason, message, step);
  }
}

void LiveWorkload::stop_run(Run& run, Reason reason, const std::string& message, Step step) {
  if (run.phase == Phase::Pending && !run.is_handed_over()) {
    run.finish(step.now);
    move(run, Phase::Stopped, reason, message, step.now, step.journal);
  } else if (run.is_handed_over() ||
             (has_pod(run.phase) && run.reason != Reason::Cancelled && run.reason != reason)) {
    ask_to_stop(run, reason == Reason::OutOfCredit ? reason : Reason::Cancelled, message, step);
  }
}

/// The reason says what is to follow the exit: all but Cancelled and OutOfCredit queue it again.
void LiveWorkload::ask_to_stop(Run& run, Reason reason, const std::string& message, Step step) {
  run.not_before.reset();
  move(run, Phase::Stopping, reason, message, step.now, step.journal);
  step.journal.actions.emplace_back(StopPod{pod_key(record_, run)});
}

Result<> LiveWorkload::resume(std::optional<std::int64_t> position, Step step) {
  const std::int64_t pending_before = record_.runs.pending;
  // A service that was stopped may have no replica to start, and yet scales again.
  bool will_restart = !position && record_.serving && record_.untouched.stopped;
  const bool stays_spared = record_.untouched.stopped == Reason::NotNeeded && record_.sweep_state &&
                            record_.sweep_state->is_precise;
  if (!position && !stays_spared) set_untouched(std::nullopt);
  Phase phase = record_.phase;
  for (Run* run : runs_at(position)) {
    if (position) phase = run->phase;
    if (has_ended(run->phase) && (run->phase != Phase::Completed || has_replicas(record_))) {
      run_again(*run, step);
    } else if (run->phase == Phase::Stopping) {
      ask_to_stop(*run, Reason::Restarting, "It will be queued again once it has stopped", step);
      will_restart = true;
    }
  }
  if (record_.runs.pending == pending_before && !will_restart) {
    if (!position && stays_spared) {
      return fail(ErrorCode::Conflict,
                  formatted("sweep {} has met its stop rule, and needs no more runs", record_.id),
                  "narrow or remove sweep.stopWhen with `drover update`, and it goes on");
    }
    return fail(
        ErrorCode::Conflict,
        formatted("{} {} is {}, and only what has stopped or failed can be resumed",
                  position ? "that run of workload" : "workload", record_.id, name_of(phase)),
        "`drover restart` runs it again from any phase");
  }
  reopen_array();
  return {};
}

Result<> LiveWorkload::resume_failed(std::optional<std::int64_t> position, Step step) {
  const std::int64_t failed_before = record_.runs.failed;
  for (Run* run : runs_at(position)) {
    if (run->phase == Phase::Failed) run_again(*run, step);
  }
  if (record_.runs.failed == failed_before) {
    return fail(ErrorCode::Conflict,
                position ? formatted("that run of workload {} has not failed", record_.id)
                         : formatted("workload {} has no run that has failed", record_.id),
                "without --failed, `drover resume` also queues what has stopped");
  }
  reopen_array();
  return {};
}

void LiveWorkload::restart(std::optional<std::int64_t> position, Step step) {
  if (!position) set_untouched(std::nullopt);
  for (Run* run : runs_at(position)) {
    if (has_ended(run->phase)) {
      run_again(*run, step);
    } else if (run->is_with_engine()) {
      ask_to_stop(*run, Reason::Restarting, "It will be queued again once it has stopped", step);
    } else if (has_replicas(record_) && run->not_before) {
      run->failures = 0;
      move(*run, Phase::Pending, {}, "Queued in " + record_.queue, step.now, step.journal);
    }
  }
  reopen_array();
}

void LiveWorkload::reopen_array() {
  if (!record_.array || !is_active() || !has_ended(record_.phase)) return;
  if (record_.started_at) ++record_.attempt;
  record_.reopen();
}

void LiveWorkload::run_again(Run& run, Step step) {
  run.failures = 0;
  if (!record_.array) record_.passed_pools.clear();
  begin_attempt(run, step.journal);
  move(run, Phase::Resuming, {}, "It will run in the same directory", step.now, step.journal);
  move(run, Phase::Pending, {}, "Queued in " + record_.queue, step.now, step.journal);
}

/// Closes the attempt that has ended, if it had a pod, and opens the next.
void LiveWorkload::begin_attempt(Run& run, Journal& journal) {
  if (!run.pods.empty()) {
    journal.changes.runs.emplace_back(run).superseded = true;
    ++run.attempt;
  }
  count_setback(run, -1);
  if (run.phase == Phase::Completed) count_results(run, false);
  run.results.clear();
  run.reopen();
  run.pods.clear();
  run.handle.clear();
  run.engine_id.clear();
  run.terms.reset();
  run.checkpoint_at.reset();
  run.held.reset();
  run.restarts = 0;
}

void LiveWorkload::distrust(Step step) {
  if (!record_.untouched.stopped) set_untouched(Reason::Restored);
  for (Run* run : runs_at(std::nullopt)) {
    if (run->is_with_engine()) {
      touch(run->position)
          .handle.clear();  // So that its engine will not vouch that it never began.
    } else if (run->phase == Phase::Pending) {
      run->finish(step.now);
      move(*run, Phase::Stopped, Reason::Restored, restored_message, step.now, step.journal);
    }
  }
}

void LiveWorkload::warn(std::string reason, std::string message, Step step) {
  note(nullptr,
       {.created_at = step.now,
        .type = EventType::Warning,
        .reason = std::move(reason),
        .message = std::move(message)},
       step.journal);
}

void LiveWorkload::revise(WorkloadHeader header, std::string_view in_force, Step step) {
  header.id = record_.id;
  header.created_at = record_.created_at;
  header.revision = record_.revision + 1;
  if (has_replicas(header)) header.array = record_.array;
  const bool has_new_order = header.policy != record_.policy || header.pools != record_.pools;
  static_cast<WorkloadHeader&>(record_) = std::move(header);
  has_new_header_ = true;
  note(nullptr,
       {.created_at = step.now,
        .reason = "Updated",
        .message = formatted("Revision {} is in force {}", record_.revision, in_force)},
       step.journal);
  if (!has_new_order) return;
  record_.passed_pools.clear();
  note_policy(step);
}

void LiveWorkload::begin_deletion(const std::string& message, Step step) {
  if (record_.phase != Phase::Deleting) {
    note(nullptr,
         {.created_at = step.now,
          .phase = Phase::Deleting,
          .reason = "Deleting",
          .message = message},
         step.journal);
  }
  record_.phase = Phase::Deleting;
  has_changed_ = true;
  stop(std::nullopt, Reason::Cancelled, message, step);
}

void LiveWorkload::finish_deletion(const std::string& problem, Step step) {
  if (record_.phase != Phase::Deleting || is_active()) return;
  record_.deleted_at = step.now;
  note(nullptr,
       {.created_at = step.now,
        .type = problem.empty() ? EventType::Normal : EventType::Warning,
        .reason = "Deleted",
        .message = problem.empty() ? "The files that Drover kept for it are removed"
                                   : "Some of its files are left: " + problem},
       step.journal);
}

}  // namespace drover::control
