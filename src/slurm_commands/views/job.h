#pragma once

// A job as Slurm's commands see it: one attempt of a run, several runs that are alike, or a step.

#include <memory>

#include "model/attempt_report.h"

namespace drover::slurm_commands {

/// What the jobs of one workload share.
struct JobSource : WorkloadReport {
  std::optional<std::uint32_t> gid;  ///< These are known on the server's machine.
  std::string group;
};

/// The `id` of the step that is a job's own script or command.
inline constexpr std::int64_t batch_step = -1;

struct Job {
  std::shared_ptr<const JobSource> workload;
  AttemptReport attempt;
  std::vector<std::int64_t> indexes;  ///< Of the runs, if it stands for several.
  std::optional<std::uint32_t> cancelled_by;
  std::optional<StepReport> step;

  [[nodiscard]] const WorkloadSpec& spec() const { return workload->spec; }

  /// Empty ones if it did not come from a job script.
  [[nodiscard]] const BatchOptions& options() const;

  /// Its step's, if it is one.
  [[nodiscard]] const Standing& standing() const;

  [[nodiscard]] bool is_held() const;
  [[nodiscard]] bool is_pending() const { return attempt.phase == Phase::Pending || is_held(); }
  [[nodiscard]] bool is_running() const { return has_pod(attempt.phase); }
  [[nodiscard]] bool has_finished() const { return !is_pending() && !is_running(); }

  [[nodiscard]] std::optional<TimePoint> started_at() const;
  [[nodiscard]] std::optional<TimePoint> finished_at() const;

  /// When nothing but the queue kept it from starting any more, if that has come or is known.
  [[nodiscard]] std::optional<TimePoint> eligible_at() const;
  [[nodiscard]] Duration elapsed() const;

  /// What it holds or held, or else asks for.
  [[nodiscard]] Resources resources() const;
  [[nodiscard]] std::vector<std::string> hosts() const;
  [[nodiscard]] std::int64_t node_count() const;

  /// As the API names it. That is the whole array, if it stands for several runs.
  [[nodiscard]] std::string reference() const;

  /// Itself, or a job for each of its `indexes`.
  [[nodiscard]] std::vector<Job> single_runs() const;

  /// Its batch step and then its numbered ones.
  [[nodiscard]] std::vector<Job> steps() const;
};

/// PENDING, RUNNING and so on, as the controller's commands show it.
std::string_view state_of(const Job& job);

/// As sacct does, which has no COMPLETING.
std::string_view recorded_state_of(const Job& job);

std::string_view reason_of(const Job& job);

/// "PD" for PENDING.
std::string_view short_state(std::string_view state);

/// The long name for a long or short one, in either case.
std::optional<std::string> parse_state(std::string_view text);
std::string all_states();

}  // namespace drover::slurm_commands
