#include "engines/pod_environment.h"

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "model/serving.h"
#include "protocol/private_dir.h"

namespace drover::engines {
namespace {

Environment account_defaults(const os::Account& owner) {
  return {{"HOME", owner.home},
          {"USER", owner.name},
          {"LOGNAME", owner.name},
          {"SHELL", owner.shell},
          {"PATH", std::string(system_path)},
          {"PYTHONUNBUFFERED", "1"}};
}

void set_gpu_variables(const std::vector<int>& visible_gpus, bool for_slurm, Environment& env) {
  std::vector<std::string> numbers;
  numbers.reserve(visible_gpus.size());
  for (const int number : visible_gpus) numbers.push_back(std::to_string(number));
  env["CUDA_VISIBLE_DEVICES"] = join(numbers, ",");
  env["RUNAI_NUM_OF_GPUS"] = std::to_string(visible_gpus.size());
  if (for_slurm && !numbers.empty()) env["GPU_DEVICE_ORDINAL"] = join(numbers, ",");
}

void set_fraction_variables(const Placement& placement, Bytes card_memory, Environment& env) {
  env.erase("GPU_PORTION");
  env.erase("DROVER_GPU_MEMORY");
  const std::optional<GpuPart> part = part_of_card(placement, card_memory);
  if (!part) return;
  env["GPU_PORTION"] = format_milli(part->share);
  if (part->memory > Bytes{}) env["DROVER_GPU_MEMORY"] = std::to_string(part->memory.count);
}

void set_command_variables(const AttemptView& attempt, Environment& env) {
  std::string& path = env["PATH"];
  if (!path.starts_with(attempt.commands_dir + ':')) path.insert(0, attempt.commands_dir + ':');
  env["DROVER_HOME"] = attempt.home;
  env["DROVER_JOB_DIR"] = attempt.job_dir;
  // Debian's /etc/profile sets PATH afresh, but bash keeps the functions that it inherits.
  if (attempt.request.spec->script.find("/etc/profile") == std::string::npos) return;
  for (const std::string_view name : slurm_command_names) {
    env[formatted("BASH_FUNC_{}%%", name)] = formatted(
        "() {{ {} \"$@\"\n}}", shell_quote(formatted("{}/{}", attempt.commands_dir, name)));
  }
}

/// What a workload that submits another must not hand down to it.
void forget_parent(Environment& env) {
  std::vector<std::string> directories;
  for (const std::string_view directory : split(env["PATH"], ':')) {
    // Once that pod has ended, anybody could make it.
    if (!protocol::is_commands_dir(directory)) directories.emplace_back(directory);
  }
  env["PATH"] = join(directories, ":");
  for (const char* name :
       {"DROVER_ARRAY_INDEX", "DROVER_JOB_DIR", "DROVER_JOB_GPUS_PER_NODE",
        "DROVER_JOB_GPUS_PER_STEP", "DROVER_RANK", "DROVER_WORLD_SIZE", "DROVER_HOSTS",
        "DROVER_PORT", "DROVER_MASTER_ADDR", "DROVER_MASTER_PORT", "DROVER_ROLE",
        "DROVER_ROLE_INDEX", "DROVER_REPLICA", "DROVER_SLURM_COMMANDS", "DROVER_POD_NAME",
        "DROVER_POD_IP", "DROVER_NAMESPACE"}) {
    env.erase(name);
  }
  std::erase_if(env, [](const auto& entry) { return entry.first.starts_with("DROVER_DATA_"); });
}

}  // namespace

bool runs_as_slurm_job(const WorkloadSpec& spec) {
  return spec.batch || (spec.distributed && spec.distributed->framework == Framework::mpi);
}

std::optional<GpuPart> part_of_card(const Placement& placement, Bytes card_memory) {
  if (placement.gpus.empty()) return std::nullopt;
  const Milli share{placement.resources.gpus.count / std::ssize(placement.gpus)};
  if (placement.gpu_memory > Bytes{}) return GpuPart{share, placement.gpu_memory};
  if (share >= whole(1)) return std::nullopt;
  return GpuPart{share, {card_memory.count * share.count / 1000}};
}

SlurmJob slurm_job_of(const AttemptView& attempt, std::size_t rank) {
  const PodRequest& request = attempt.request;
  SlurmJob job{.spec = *request.spec,
               .id = request.id,
               .position = request.position,
               .attempt = request.attempt,
               .user = attempt.owner.name,
               .uid = attempt.owner.identity.uid,
               .gid = attempt.owner.identity.gid,
               .work_dir = attempt.work_dir,
               .placement = request.pods[rank],
               .run_id = request.run_id};
  for (std::size_t i = 0; i < attempt.endpoints.size(); ++i) {
    const int processes = attempt.members[i].processes;
    SlurmNode node{attempt.endpoints[i].host, request.pods[i].resources.cpus,
                   std::ssize(request.pods[i].gpus)};
    if (i == rank) job.placement.node = node.name;
    if (!request.spec->batch) {
      node.tasks = processes;
      node.cpus = std::max(node.cpus, whole(processes));
    }
    if (processes > 0) job.nodes.push_back(std::move(node));
  }
  return job;
}

Environment workload_environment(const AttemptView& attempt, const PodView& view) {
  const PodRequest& request = attempt.request;
  const WorkloadSpec& spec = *request.spec;
  const Placement& placement = request.pods[view.rank];
  Environment env = spec.image.empty() ? spec.origin.env : Environment();
  if (env.empty()) env["LANG"] = "C.UTF-8";
  env.merge(account_defaults(attempt.owner));
  forget_parent(env);
  if (spec.distributed) {
    set_rendezvous_variables(spec.distributed->framework, attempt.members, attempt.endpoints,
                             view.rank, env);
  }
  for (const auto& [name, value] : spec.env) env[name] = value;
  if (request.sweep) {
    for (const auto& [name, value] : request.sweep->variables) env[name] = value;
  }
  for (const auto& [variable, name] : spec.secrets) env[variable] = request.secrets.at(name);
  for (const auto& [variable, name] : spec.secret_files) {
    env[variable] = formatted("{}/{}", view.secrets_dir, variable);
  }
  env["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";  // As NVML counts. CUDA's own order is by speed.
  set_fraction_variables(placement, view.card_memory, env);

  env["PWD"] = attempt.work_dir;
  env["DROVER_CHECKPOINT_FILE"] = attempt.checkpoint_file;
  env["NODE_NAME"] = placement.node;
  env["JOB_NAME"] = env["RUNAI_JOB_NAME"] = spec.name;
  env["JOB_UUID"] = env["RUNAI_JOB_UUID"] = request.uuid;
  env["DROVER_PROJECT"] = env["RUNAI_PROJECT"] = spec.project;
  env["DROVER_ID"] = std::to_string(request.id);
  env["DROVER_ATTEMPT"] = std::to_string(request.attempt);
  if (spec.type == WorkloadType::inference)
    env["DROVER_REPLICA"] = std::to_string(request.position);
  if (spec.array) {
    env["DROVER_ARRAY_INDEX"] = std::to_string(spec.array->index_at(request.position));
  }
  return env;
}

PodRequest without_given_variables(PodRequest request) {
  WorkloadSpec spec = *request.spec;
  // A replica's port is one of Drover's variables, whoever chose it.
  std::erase_if(spec.env, [&](const auto& entry) {
    return spec.type != WorkloadType::inference || entry.first != port_variable;
  });
  spec.secrets.clear();
  request.spec = std::make_shared<const WorkloadSpec>(std::move(spec));
  return request;
}

Environment pod_environment(const AttemptView& attempt, const PodView& view) {
  const bool is_job = runs_as_slurm_job(*attempt.request.spec);
  Environment env = workload_environment(attempt, view);
  if (is_job) {
    set_slurm_variables(slurm_job_of(attempt, view.rank), env);
    set_command_variables(attempt, env);
  }
  set_gpu_variables(view.gpus, is_job, env);
  return env;
}

}  // namespace drover::engines
