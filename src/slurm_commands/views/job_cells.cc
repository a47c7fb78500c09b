#include "slurm_commands/views/job_cells.h"

#include <algorithm>

#include "base/text.h"
#include "model/host_list.h"
#include "model/index_ranges.h"
#include "model/limits.h"
#include "model/slurm_job.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands::job_cells {
namespace {

std::string or_null(std::string text) {
  return text.empty() ? "(null)" : std::move(text);
}

std::string step_suffix(const Job& job) {
  if (!job.step) return "";
  return job.step->id == batch_step ? ".batch" : formatted(".{}", job.step->id);
}

std::string given(const Job& job, const char* variable) {
  const Environment& variables = job.options().variables;
  const auto found = variables.find(variable);
  return found == variables.end() ? "" : found->second;
}

Cell gpus_as(const std::string& count) {
  return count.empty() ? "N/A" : "gres:gpu:" + count;
}

const char* word_for(Outcome outcome) {
  switch (outcome) {
    case Outcome::success: return "afterok";
    case Outcome::failure: return "afternotok";
    case Outcome::any: return "afterany";
    case Outcome::start: return "after";
    default: return "aftercorr";
  }
}

/// What has no meaning until it runs, or for several runs, is left as a pattern.
Cell path_for(const Job& job, const std::string& pattern) {
  std::string path = pattern;
  if (job.indexes.empty()) {
    const std::optional<Array>& array = job.spec().array;
    const auto position = array ? array->position_of(job.attempt.index.value_or(0)) : 0;
    path = expand_file_pattern(
        pattern, {.spec = job.spec(),
                  .id = job.workload->id,
                  .position = position.value_or(0),
                  .attempt = job.attempt.attempt,
                  .user = job.workload->user,
                  .placement = {.node = job.attempt.pods.empty() ? "%N" : job.hosts()[0]},
                  .run_id = job.attempt.id});
  }
  if (path.empty()) return "(null)";
  return path.starts_with('/') ? path : formatted("{}/{}", job.workload->work_dir, path);
}

}  // namespace

Cell id(const Job& job) {
  const std::int64_t index = job.indexes.empty() ? job.attempt.index.value_or(0) : job.indexes[0];
  const std::string text = job.indexes.empty()
                               ? job.reference()
                               : formatted("{}_[{}]", job.workload->id, array_index(job).text);
  return {text + step_suffix(job), job.workload->id * (limits::array_index + 1) + index};
}

Cell raw_id(const Job& job) {
  return {std::to_string(job.attempt.id) + step_suffix(job), job.attempt.id};
}

Cell array_id(const Job& job) {
  return job.workload->id;
}

Cell array_index(const Job& job) {
  if (job.indexes.empty()) return job.attempt.index ? Cell(*job.attempt.index) : "N/A";
  const std::optional<std::int64_t> parallel = job.spec().array->parallel();
  return {compress_indexes(job.indexes) + (parallel ? formatted("%{}", *parallel) : ""),
          job.indexes[0]};
}

Cell name(const Job& job) {
  return job.step ? job.step->name : job.workload->name;
}

Cell user(const Job& job) {
  return job.workload->user;
}

Cell uid(const Job& job) {
  return std::int64_t{job.attempt.uid};
}

Cell group(const Job& job) {
  return job.workload->group.empty() ? gid(job) : job.workload->group;
}

Cell gid(const Job& job) {
  return job.workload->gid ? Cell(std::int64_t{*job.workload->gid}) : "N/A";
}

Cell account(const Job& job) {
  return job.workload->project;
}

Cell partition(const Job& job) {
  return job.attempt.queue;
}

Cell qos(const Job& job) {
  const std::string asked = given(job, "SLURM_JOB_QOS");
  return asked.empty() ? "normal" : asked;
}

Cell priority(const Job& job) {
  return job.is_held() ? 0 : static_cast<std::int64_t>(job.workload->priority) + 1;
}

Cell comment(const Job& job) {
  const auto label = job.spec().labels.find("comment");
  return or_null(label == job.spec().labels.end() ? "" : label->second);
}

Cell state(const Job& job) {
  return std::string(state_of(job));
}

Cell reason(const Job& job) {
  return std::string(reason_of(job));
}

Cell dependency(const Job& job) {
  const bool is_lost = job.attempt.reason == Reason::DependencyNeverSatisfied;
  std::vector<std::string> parts;
  parts.reserve(job.attempt.waits_for.size() + 1);
  for (const Dependency& wait : job.attempt.waits_for) {
    parts.push_back(formatted("{}:{}{}({})", word_for(wait.outcome), wait.workload,
                              wait.delay ? formatted("+{}", *wait.delay / 1min) : "",
                              is_lost ? "failed" : "unfulfilled"));
  }
  if (job.spec().singleton && job.attempt.reason == Reason::Dependency) {
    parts.emplace_back("singleton(unfulfilled)");
  }
  return or_null(join(parts, job.spec().depends_on_any ? "?" : ","));
}

Cell may_requeue(const Job& job) {
  return job.options().requeue.value_or(job.workload->preemptible) ? "1" : "0";
}

Cell restarts(const Job& job) {
  return std::int64_t{job.attempt.attempt - 1};
}

Cell batch_flag(const Job& job) {
  return job.options().interactive ? "0" : "1";
}

Cell exit_code(const Job& job) {
  const Standing& standing = job.standing();
  if (standing.reason == Reason::OutOfMemory || standing.reason == Reason::OutOfGpuMemory) {
    return "0:125";
  }
  if (standing.signal) return formatted("0:{}", *standing.signal);
  if (standing.reason == Reason::LaunchFailure && !standing.exit_code) return "0:53";
  return formatted("{}:0", standing.exit_code.value_or(0));
}

Cell derived_exit_code(const Job& job) {
  int highest = 0;
  for (const StepReport& step : job.attempt.steps) {
    if (!step.signal) highest = std::max(highest, step.exit_code.value_or(0));
  }
  return formatted("{}:0", highest);
}

Cell time_or(std::optional<TimePoint> time, const char* otherwise) {
  return time ? Cell(moment_text(*time), time->time_since_epoch() / 1s) : otherwise;
}

Cell submit_time(const Job& job) {
  return time_or(job.step ? job.started_at() : job.workload->created_at, "Unknown");
}

std::optional<TimePoint> start_of(const Job& job) {
  if (job.is_pending()) return job.attempt.expected_start;
  return job.started_at() ? job.started_at() : job.finished_at();
}

std::optional<TimePoint> end_of(const Job& job) {
  if (job.has_finished()) return job.finished_at();
  const std::optional<TimePoint> start = start_of(job);
  if (!start || !job.attempt.time_limit) return std::nullopt;
  return *start + *job.attempt.time_limit;
}

Cell node_list(const Job& job) {
  return compress_host_list(job.hosts());
}

Cell batch_host(const Job& job) {
  return job.attempt.pods.empty() ? "n/a" : job.attempt.pods[0].host;
}

Cell nodes(const Job& job) {
  return job.node_count();
}

Cell cpus(const Job& job) {
  return rounded_up(job.resources().cpus);
}

Cell tasks(const Job& job) {
  if (job.step) return job.step->tasks;
  if (job.options().ntasks) return std::int64_t{*job.options().ntasks};
  return job.node_count() * job.options().ntasks_per_node.value_or(1);
}

Cell cpus_per_task(const Job& job) {
  if (!job.spec().batch) return least_cpus(job);
  return std::int64_t{job.options().cpus_per_task.value_or(1)};
}

Cell tasks_per_node(const Job& job) {
  return std::int64_t{job.options().ntasks_per_node.value_or(0)};
}

Cell least_cpus(const Job& job) {
  if (!job.spec().batch) return rounded_up(job.spec().resources.counted().cpus);
  return std::int64_t{job.options().cpus_per_task.value_or(1)} *
         job.options().ntasks_per_node.value_or(1);
}

Cell least_memory(const Job& job) {
  const std::optional<std::int64_t> per_cpu = job.options().memory_per_cpu_mi_b;
  const Bytes size = per_cpu ? mebibytes(*per_cpu) : job.spec().resources.memory.value_or(Bytes{});
  return {size_text(size), size.count};
}

Cell oversubscribe(const Job& job) {
  return job.spec().resources.exclusive ? "NO" : "OK";
}

Cell licenses(const Job& job) {
  std::vector<std::string> parts;
  parts.reserve(job.spec().resources.licenses.size());
  for (const auto& [license, count] : job.spec().resources.licenses) {
    parts.push_back(formatted("{}:{}", license, count));
  }
  return or_null(join(parts, ","));
}

Cell tres(const Job& job) {
  return tres_of(job.resources(), job.node_count());
}

std::string recorded_tres(const Job& job, char unit) {
  const Resources held = job.resources();
  const bool has_memory = held.memory > Bytes{} || job.step;
  return formatted("{}cpu={}{}{},node={}",
                   job.step ? "" : formatted("billing={},", rounded_up(held.cpus)),
                   rounded_up(held.cpus),
                   held.gpus == Milli{} ? "" : formatted(",gres/gpu={}", rounded_up(held.gpus)),
                   has_memory ? ",mem=" + size_text(held.memory, unit) : "", job.node_count());
}

Cell gpus_per_job(const Job& job) {
  return gpus_as(given(job, "SLURM_GPUS"));
}

Cell gpus_per_node(const Job& job) {
  const std::int64_t count = rounded_up(job.spec().resources.counted().gpus);
  const bool is_said_otherwise =
      !given(job, "SLURM_GPUS").empty() || !given(job, "SLURM_GPUS_PER_TASK").empty();
  return gpus_as(count == 0 || is_said_otherwise ? "" : std::to_string(count));
}

Cell gpus_per_task(const Job& job) {
  return gpus_as(given(job, "SLURM_GPUS_PER_TASK"));
}

Cell command(const Job& job) {
  const WorkloadSpec& spec = job.spec();
  if (!spec.batch) return or_null(spec.command.text + join(spec.command.arguments, " "));
  if (!spec.batch->script_path) return "(null)";
  std::vector<std::string> words = spec.args;
  words.insert(words.begin(), *spec.batch->script_path);
  return join(words, " ");
}

Cell work_dir(const Job& job) {
  return job.workload->work_dir;
}

Cell submit_host(const Job& job) {
  return or_null(job.spec().origin.host);
}

Cell input(const Job& job) {
  return job.spec().streams.input.empty() ? "/dev/null" : path_for(job, job.spec().streams.input);
}

Cell output(const Job& job) {
  return path_for(job, job.spec().streams.output);
}

Cell errors(const Job& job) {
  return job.spec().streams.error.empty() ? output(job) : path_for(job, job.spec().streams.error);
}

}  // namespace drover::slurm_commands::job_cells
