#include "engines/pod_environment.h"

#include "base/text.h"
#include "protocol/messages.h"

namespace drover::engines {
namespace {

Environment account_defaults(const os::Account& owner) {
  return {{"HOME", owner.home},
          {"USER", owner.name},
          {"LOGNAME", owner.name},
          {"SHELL", owner.shell},
          {"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
          {"PYTHONUNBUFFERED", "1"}};
}

void set_gpu_variables(const std::vector<int>& visible_gpus, bool for_slurm, Environment& env) {
  std::vector<std::string> numbers;
  numbers.reserve(visible_gpus.size());
  for (const int number : visible_gpus) numbers.push_back(std::to_string(number));
  env["CUDA_VISIBLE_DEVICES"] = join(numbers, ",");
  env["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";  // As NVML counts. CUDA's own order is by speed.
  env["RUNAI_NUM_OF_GPUS"] = std::to_string(visible_gpus.size());
  if (for_slurm && !numbers.empty()) env["GPU_DEVICE_ORDINAL"] = join(numbers, ",");
}

void set_fraction_variables(const Placement& placement, Bytes card_memory, Environment& env) {
  env.erase("GPU_PORTION");
  env.erase("DROVER_GPU_MEMORY");
  if (placement.gpus.empty()) return;
  const Milli share{placement.resources.gpus.count / std::ssize(placement.gpus)};
  const bool is_by_memory = placement.gpu_memory > Bytes{};
  if (share >= whole(1) && !is_by_memory) return;
  env["GPU_PORTION"] = format_milli(share);
  const std::int64_t bytes =
      is_by_memory ? placement.gpu_memory.count : card_memory.count * share.count / 1000;
  if (bytes > 0) env["DROVER_GPU_MEMORY"] = std::to_string(bytes);
}

}  // namespace

SlurmJob slurm_job_of(const PodRequest& request, const os::Account& owner,
                      const std::string& work_dir) {
  return {.spec = *request.spec,
          .id = request.id,
          .position = request.position,
          .attempt = request.attempt,
          .user = owner.name,
          .uid = owner.identity.uid,
          .gid = owner.identity.gid,
          .work_dir = work_dir,
          .placement = request.placement};
}

Environment pod_environment(const PodRequest& request, const os::Account& owner,
                            const PodView& view) {
  const WorkloadSpec& spec = *request.spec;
  Environment env = spec.origin.env;
  if (env.empty()) env["LANG"] = "C.UTF-8";
  env.merge(account_defaults(owner));
  for (const auto& [name, value] : spec.env) env[name] = value;
  for (const auto& [variable, name] : spec.secrets) env[variable] = request.secrets.at(name);
  for (const auto& [variable, name] : spec.secret_files) {
    env[variable] = formatted("{}/{}", view.secrets_dir, variable);
  }
  if (spec.batch) set_slurm_variables(slurm_job_of(request, owner, view.work_dir), env);
  set_gpu_variables(view.gpus, spec.batch.has_value(), env);
  set_fraction_variables(request.placement, view.card_memory, env);

  env["PWD"] = view.work_dir;
  env["DROVER_CHECKPOINT_FILE"] = view.checkpoint_file;
  env["NODE_NAME"] = request.placement.node;
  env["JOB_NAME"] = env["RUNAI_JOB_NAME"] = spec.name;
  env["JOB_UUID"] = env["RUNAI_JOB_UUID"] = request.uuid;
  env["DROVER_PROJECT"] = env["RUNAI_PROJECT"] = spec.project;
  env["DROVER_ID"] = std::to_string(request.id);
  env["DROVER_ATTEMPT"] = std::to_string(request.attempt);
  env[std::string(protocol::pod_variable)] = request.key;
  if (spec.array) {
    env["DROVER_ARRAY_INDEX"] = std::to_string(spec.array->index_at(request.position));
  } else {
    env.erase("DROVER_ARRAY_INDEX");
  }
  return env;
}

}  // namespace drover::engines
