#include "engines/slurm/job_plan.h"

#include <algorithm>

#include "base/text.h"
#include "engines/pod_launch.h"
#include "engines/pod_run.h"
#include "engines/pod_setup.h"
#include "engines/role_views.h"
#include "engines/slurm/job_options.h"
#include "model/pod_features.h"
#include "protocol/job.h"
#include "protocol/marks.h"

namespace drover::engines::slurm {
namespace {

using protocol::Mark;

/// They say where a pod ran that submitted this one. Slurm sets those that hold here.
constexpr const char* inherited_variables[] = {"CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                                               "ROCR_VISIBLE_DEVICES", "DROVER_HOME"};

/// The first come from the shell that starts the runner. srun copies HOSTNAME from the first node.
constexpr const char* never_from_slurm[] = {"PWD", "OLDPWD",   "SHLVL",
                                            "_",   "HOSTNAME", "SLURM_EXPORT_ENV"};

bool is_in_spec(const WorkloadSpec& spec, const std::string& name) {
  return spec.env.contains(name) || spec.secrets.contains(name) || spec.secret_files.contains(name);
}

std::vector<std::string> own_variables_of(const WorkloadSpec& spec, Environment given_to_sbatch) {
  for (const char* name : {"SLURM_CONF", "SLURM_CONF_SERVER"}) given_to_sbatch.erase(name);
  std::set<std::string> names(std::begin(never_from_slurm), std::end(never_from_slurm));
  for (const Environment& group : {given_to_sbatch, spec.env, spec.secrets, spec.secret_files}) {
    for (const auto& [name, value] : group) names.insert(name);
  }
  return {names.begin(), names.end()};
}

class Planner {
 public:
  Planner(PodRequest request, const JobPlace& place, const os::Account& owner,
          const PlanFacts& facts)
      : request_(std::move(request)),
        spec_(*request_.spec),
        facts_(facts),
        job_id_(parse_integer(facts.job_id).value_or(0)),
        home_(Home::in_shared(place.shared_dir, place.uid)),
        directory_(place.directory()),
        attempt_{.request = request_,
                 .owner = owner,
                 .members = members_of(spec_),
                 .work_dir = work_dir_of(request_, home_),
                 .checkpoint_file = checkpoint_path(directory_, mark(Mark::restart))} {
    // No two pods of a job share a node, so one port does for all.
    const int port = first_port + static_cast<int>(job_id_ % port_count);
    request_.pods.resize(attempt_.members.size());
    for (std::size_t rank = 0; rank < request_.pods.size(); ++rank) {
      request_.pods[rank].node = mark(Mark::host, rank);
      if (spec_.distributed) attempt_.endpoints.push_back({mark(Mark::host, rank), port});
    }
  }

  [[nodiscard]] std::string text() const {
    const RoleViews roles(attempt_);
    std::string lines = to_json(header()) + '\n';
    for (std::size_t rank = 0; rank < attempt_.members.size(); ++rank) {
      lines += to_json(launch_of(roles.of_pod(rank), rank)) + '\n';
    }
    return lines;
  }

 private:
  [[nodiscard]] std::string mark(Mark kind, std::size_t number = 0) const {
    return protocol::make_mark(facts_.token, kind, number);
  }

  /// Whether the first pod alone runs something, and starts what steps it likes.
  [[nodiscard]] bool has_one_runner() const {
    return attempt_.members.size() == 1 || attempt_.members[1].duty == Duty::idles;
  }

  [[nodiscard]] protocol::JobPlan header() const {
    protocol::JobPlan plan{
        .job_id = facts_.job_id,
        .token = facts_.token,
        .attempt = request_.attempt,
        .command_dir = facts_.command_dir,
        .own_variables = own_variables_of(spec_, facts_.given_to_sbatch),
        .appends_on_restart = spec_.streams.append.value_or(true),
        .has_setup = needs_setup(spec_),
        .has_later_progress = spec_.debug_on_failure || spec_.idle_timeout || has_probes(spec_)};
    if (!has_one_runner()) plan.runners = static_cast<int>(attempt_.members.size());
    for (std::size_t rank = 0; rank < attempt_.members.size(); ++rank) {
      if (attempt_.members[rank].duty == Duty::serves)
        plan.servers.push_back(static_cast<int>(rank));
    }
    return plan;
  }

  [[nodiscard]] protocol::Launch launch_of(const AttemptView& own, std::size_t rank) const {
    const WorkloadSpec& spec = *own.request.spec;
    const std::string base = protocol::pod_base(directory_, mark(Mark::restart), rank);
    protocol::Launch launch = launch_of_pod(
        own, rank, base + ".script",
        [this](std::string_view pattern, std::size_t pod) { return file_name(pattern, pod); });
    launch.pid_variable = "SLURM_TASK_PID";
    launch.work_dir_advice = formatted(
        "node {} does not see it, so submit from a directory that the cluster's nodes share, or "
        "give the workload inputs and no workDir",
        mark(Mark::host, rank));
    launch.log_path = log_path(rank);
    if (!spec.secret_files.empty()) launch.secrets_path = base + ".secrets";
    if (is_timed_by_slurm(spec_)) {
      launch.time_limit.reset();
      launch.warning.reset();
    }
    if (has_one_runner()) launch.steps_command = {facts_.command_dir + "/scancel", facts_.job_id};
    Environment env = environment_of(own, rank, launch.secrets_path);
    if (&own != &attempt_) launch.own_variables = own_variables_of(spec, {});
    const std::string meeting = formatted("{}.{}", request_.key, mark(Mark::restart));
    add_run(own, rank,
            {.own_dir = home_.work_of(request_.uuid), .meeting = has_one_runner() ? "" : meeting},
            launch);
    if (request_.sweep) {
      for (const auto& [name, value] : request_.sweep->variables)
        launch.own_variables.push_back(name);
    }
    add_expansion(own, rank, mark(Mark::attempt), env, launch);
    if (needs_setup(spec_)) add_setup(own, rank, setup_place(), env, launch);
    give_environment(std::move(env), launch);
    return launch;
  }

  [[nodiscard]] SetupPlace setup_place() const {
    return {.private_dir = formatted("{}-{}", new_private_dir(), mark(Mark::restart)),
            .runner_path = formatted("{}/{}", home_.commands(), facts_.runner_name),
            .own_dir = home_.work_of(request_.uuid),
            .is_own_dir_shared = true,
            .is_on_slurm = true};
  }

  [[nodiscard]] std::string log_path(std::size_t rank) const {
    std::string path = home_.log_of(request_.uuid, request_.position, -1, rank);
    path.replace(path.rfind("-1"), 2, mark(Mark::attempt));
    return path;
  }

  [[nodiscard]] Environment environment_of(const AttemptView& pod, std::size_t rank,
                                           const std::string& secrets) const {
    const WorkloadSpec& spec = *pod.request.spec;
    Environment env = workload_environment(pod, {.rank = rank, .secrets_dir = secrets});
    remove_inherited_slurm_variables(spec, env);
    for (const auto& [variable, name] : spec.secrets) env[variable] = request_.secrets.at(name);
    for (const char* name : inherited_variables) {
      if (!is_in_spec(spec, name)) env.erase(name);
    }
    // Slurm sets nothing for a job with no GPU, and not every site hides the cards from it.
    if (!spec.batch && attempt_.members[rank].resources.slice().cards == 0) {
      env.try_emplace("CUDA_VISIBLE_DEVICES");
    }
    if (spec.array && runs_as_slurm_job(spec)) {
      set_slurm_array_variables({.spec = spec, .id = request_.id, .position = request_.position},
                                env);
    }
    if (spec.batch && spec.batch->variables.contains("SLURM_EXPORT_ENV")) {
      env["SLURM_EXPORT_ENV"] = spec.batch->variables.at("SLURM_EXPORT_ENV");
    }
    if (spec.distributed) {
      if (!is_in_spec(spec, "DROVER_HOSTS")) env["DROVER_HOSTS"] = mark(Mark::hosts);
      if (!is_in_spec(spec, "DROVER_WORLD_SIZE")) env["DROVER_WORLD_SIZE"] = mark(Mark::host_count);
    }
    if (!is_in_spec(spec, "HOSTNAME")) env["HOSTNAME"] = mark(Mark::host, rank);
    env["DROVER_ATTEMPT"] = mark(Mark::attempt);
    env["RUNAI_NUM_OF_GPUS"] = std::to_string(attempt_.members[rank].resources.slice().cards);
    env["DROVER_SLURM_COMMANDS"] = facts_.command_dir;
    std::string& path = env["PATH"];
    if (std::ranges::count(split(path, ':'), facts_.command_dir) == 0) {
      path += (path.empty() ? "" : ":") + facts_.command_dir;
    }
    return env;
  }

  [[nodiscard]] std::string file_name(std::string_view pattern, std::size_t rank) const {
    FileNameFacts facts{.job = job_id_,
                        .array_job = spec_.array ? request_.id : job_id_,
                        .node_number = static_cast<std::int64_t>(rank),
                        .task = static_cast<std::int64_t>(rank),
                        .node = mark(Mark::host, rank),
                        .user = attempt_.owner.name,
                        .job_name = spec_.name};
    if (spec_.array) facts.index = spec_.array->index_at(request_.position);
    return expand_file_pattern(with_restarts_marked(pattern), facts);
  }

  /// Puts a mark for each %r, unless a backslash switches patterns off.
  [[nodiscard]] std::string with_restarts_marked(std::string_view pattern) const {
    std::string marked;
    while (pattern.find('\\') == std::string_view::npos) {
      const auto percent = pattern.find('%');
      if (percent == std::string_view::npos) break;
      const auto letter = pattern.find_first_not_of("0123456789", percent + 1);
      if (letter == std::string_view::npos) break;
      if (pattern[letter] == 'r') {
        const auto width = parse_integer(pattern.substr(percent + 1, letter - percent - 1));
        marked += pattern.substr(0, percent);
        marked += mark(Mark::earlier_attempts, static_cast<std::size_t>(width.value_or(1)));
      } else {
        marked += pattern.substr(0, letter + 1);
      }
      pattern.remove_prefix(letter + 1);
    }
    return marked.append(pattern);
  }

  PodRequest request_;
  const WorkloadSpec& spec_;
  const PlanFacts& facts_;
  std::int64_t job_id_;
  Home home_;
  std::string directory_;
  AttemptView attempt_;
};

}  // namespace

std::string plan_for(const PodRequest& request, const JobPlace& place, const os::Account& owner,
                     const PlanFacts& facts) {
  return Planner(request, place, owner, facts).text();
}

std::string checkpoint_path(const std::string& directory, std::string_view restart) {
  return formatted("{}/{}.checkpoint", directory, restart);
}

}  // namespace drover::engines::slurm
