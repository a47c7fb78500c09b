#include "slurm_commands/views/job.h"

#include <algorithm>

#include "model/slurm_job.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {
namespace {

StepReport batch_step_of(const Job& job) {
  const HostShare& first = job.attempt.pods[0];
  return {job.attempt,
          batch_step,
          "batch",
          {first.host},
          1,
          rounded_up(first.resources.cpus),
          rounded_up(first.resources.gpus)};
}

}  // namespace

const BatchOptions& Job::options() const {
  static const BatchOptions none;
  return spec().batch ? *spec().batch : none;
}

const Standing& Job::standing() const {
  if (step) return *step;
  return attempt;
}

bool Job::is_held() const {
  return attempt.phase == Phase::Stopped && attempt.reason == Reason::Held && !attempt.superseded;
}

std::optional<TimePoint> Job::started_at() const {
  if (is_pending()) return std::nullopt;
  if (standing().started_at || !is_running()) return standing().started_at;
  return attempt.since;
}

std::optional<TimePoint> Job::finished_at() const {
  if (is_pending()) return std::nullopt;
  if (standing().finished_at || !has_finished()) return standing().finished_at;
  return attempt.finished_at.value_or(attempt.since);
}

std::optional<TimePoint> Job::eligible_at() const {
  if (step) return started_at();
  if (is_held() || attempt.reason == Reason::Dependency) return std::nullopt;
  const TimePoint earliest = std::max(workload->created_at, spec().begin.value_or(TimePoint()));
  return std::min(earliest, started_at().value_or(earliest));
}

Duration Job::elapsed() const {
  const std::optional<TimePoint> start = started_at();
  const std::optional<TimePoint> end = finished_at();
  if (!start || (!end && has_ended(standing().phase))) return {};
  // So that it is the difference of the times that are shown.
  using std::chrono::floor;
  using std::chrono::seconds;
  return std::max(floor<seconds>(end.value_or(now())) - floor<seconds>(*start), 0s);
}

Resources Job::resources() const {
  if (step) {
    const bool is_batch = step->id == batch_step;
    return {whole(step->gpus), whole(step->cpus),
            is_batch ? attempt.pods[0].resources.memory : Bytes{}};
  }
  if (attempt.pods.empty()) return workload->resources;
  Resources total;
  for (const HostShare& pod : attempt.pods) total += pod.resources;
  return total;
}

std::vector<std::string> Job::hosts() const {
  if (step) return step->hosts;
  std::vector<std::string> names;
  for (const HostShare& pod : attempt.pods) {
    // Pods have their node's name until they have started.
    if (names.empty() || names.back() != pod.host) names.push_back(pod.host);
  }
  return names;
}

std::int64_t Job::node_count() const {
  if (step) return std::ssize(step->hosts);
  return attempt.pods.empty() ? spec().pod_count() : std::ssize(attempt.pods);
}

std::string Job::reference() const {
  return attempt.index ? formatted("{}_{}", workload->id, *attempt.index)
                       : std::to_string(workload->id);
}

std::vector<Job> Job::single_runs() const {
  if (indexes.empty()) return {*this};
  std::vector<Job> runs;
  runs.reserve(indexes.size());
  const Array& array = *spec().array;
  const RunIds ids = workload->run_ids();
  for (const std::int64_t index : indexes) {
    Job& run = runs.emplace_back(Job{workload, attempt, {}, cancelled_by});
    run.attempt.index = index;
    run.attempt.id = ids.id_at(array.position_of(index).value_or(0));
  }
  return runs;
}

std::vector<Job> Job::steps() const {
  if (attempt.pods.empty()) return {};
  Job bare = *this;
  std::vector<StepReport> reports = std::exchange(bare.attempt.steps, {});
  if (started_at() && !options().interactive) reports.insert(reports.begin(), batch_step_of(bare));
  std::vector<Job> rows;
  rows.reserve(reports.size());
  for (StepReport& report : reports) rows.emplace_back(bare).step = std::move(report);
  return rows;
}

}  // namespace drover::slurm_commands
