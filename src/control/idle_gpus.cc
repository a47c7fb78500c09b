// What State and LiveWorkload do about idle GPUs. The monitor says when.

#include <algorithm>
#include <utility>

#include "control/state.h"

namespace drover::control {
namespace {

/// A run that was preempted stays out of the queue for as long as its rule lets it idle, up to
/// this.
constexpr Duration longest_pause = 10min;

bool is_running(const LiveWorkload* workload, Target target, int attempt) {
  if (workload == nullptr) return false;
  const auto run = workload->runs().find(target.position.value_or(0));
  return run != workload->runs().end() && run->second.attempt == attempt &&
         run->second.phase == Phase::Running;
}

}  // namespace

void LiveWorkload::set_idle_gpus(std::optional<int> count) {
  if (std::exchange(record_.idle_gpus, count) != count) has_changed_ = true;
}

void LiveWorkload::remark(std::int64_t position, Event event, Step step) {
  event.created_at = step.now;
  note(&runs_.at(position), std::move(event), step.journal);
}

void LiveWorkload::end_for_idle_gpus(std::int64_t position, std::optional<Duration> pause,
                                     const std::string& message, Step step) {
  Run& run = runs_.at(position);
  ask_to_stop(run, pause ? Reason::Preempted : Reason::IdleGpus, message, step);
  // `requeue` counts the pause from its exit.
  if (pause) run.not_before = run.since + *pause;
}

void State::count_idle_gpus(std::int64_t id, std::optional<int> count) {
  LiveWorkload* workload = find(id);
  if (workload == nullptr || workload->record().runs.running == 0) return;
  workload->set_idle_gpus(count);
  unflushed_.insert(id);
}

void State::warn_of_idle_gpus(Target run, int attempt, const std::string& message) {
  LiveWorkload* workload = find(run.workload);
  if (!is_running(workload, run, attempt)) return;
  workload->remark(
      run.position.value_or(0),
      {.type = EventType::Warning, .reason = name_of(Reason::IdleGpus), .message = message},
      step());
  unflushed_.insert(run.workload);
}

void State::note_busy_gpus(Target run, int attempt) {
  LiveWorkload* workload = find(run.workload);
  if (!is_running(workload, run, attempt)) return;
  workload->remark(run.position.value_or(0),
                   {.reason = "GpusInUse", .message = "Its GPUs are in use again"}, step());
  unflushed_.insert(run.workload);
}

void State::end_for_idle_gpus(Target run, int attempt, IdleAction action,
                              const std::string& message) {
  LiveWorkload* workload = find(run.workload);
  if (!is_running(workload, run, attempt)) return;
  const Project* project = organization_->project(workload->record().project);
  if (project == nullptr || !project->idle_gpus || project->idle_gpus->action != action) return;
  std::optional<Duration> pause;
  if (action == IdleAction::preempt) pause = std::min(project->idle_gpus->after, longest_pause);
  workload->end_for_idle_gpus(run.position.value_or(0), pause, message, step());
  note_stopping(*workload);
  mark(run.workload);
}

}  // namespace drover::control
