#include "slurm_commands/steps/task_variables.h"

#include <algorithm>

#include "base/text.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands::steps {
namespace {

constexpr std::string_view pods_own[] = {
    "CUDA_DEVICE_ORDER", "GPU_PORTION",         "JOB_NAME",
    "JOB_UUID",          "K_MPI_JOB_ROLE",      "NODE_NAME",
    "SLURMD_NODENAME",   "SLURM_TOPOLOGY_ADDR", "SLURM_TOPOLOGY_ADDR_PATTERN"};

/// Taken from the pod unless the caller has its own.
bool is_pods_default(const std::string& name) {
  return name == "TMPDIR" || name.starts_with("OMPI_MCA_");
}

bool is_pods_own(const std::string& name) {
  if (name == "DROVER_TOKEN" || name == "DROVER_URL" || name == "DROVER_CA_FILE") return false;
  return name.starts_with("DROVER_") || name.starts_with("RUNAI_") ||
         std::ranges::count(pods_own, name) > 0;
}

/// The items of a list such as "4,5,6" that are at these positions, or else all of them.
std::vector<std::string> pick(const std::string& list,
                              const std::optional<std::vector<int>>& positions) {
  if (list.empty()) return {};
  const auto items = split(list, ',');
  if (!positions) return {items.begin(), items.end()};
  std::vector<std::string> picked;
  for (const int at : *positions) {
    if (at < std::ssize(items)) picked.emplace_back(items[static_cast<std::size_t>(at)]);
  }
  return picked;
}

void set_gpus(const Launch& launch, const TaskPlan& task, const Environment& pod,
              Environment& variables) {
  const auto visible = pick(text_of(pod, "CUDA_VISIBLE_DEVICES"), task.gpus);
  // Empty rather than unset, which would show every card of the machine.
  variables["CUDA_VISIBLE_DEVICES"] = join(visible, ",");
  variables["RUNAI_NUM_OF_GPUS"] = std::to_string(visible.size());
  for (const char* name : {"GPU_DEVICE_ORDINAL", "SLURM_STEP_GPUS", "SLURM_GPUS_ON_NODE"}) {
    variables.erase(name);
  }
  if (visible.empty()) return;
  const std::vector<int>& held = launch.layout.nodes[static_cast<std::size_t>(launch.node)].gpus;
  const auto of_step =
      pick(text_of(pod, "SLURM_JOB_GPUS"), task.gpus ? std::optional(held) : std::nullopt);
  variables["GPU_DEVICE_ORDINAL"] = join(visible, ",");
  variables["SLURM_STEP_GPUS"] = join(of_step, ",");
  variables["SLURM_GPUS_ON_NODE"] = std::to_string(of_step.size());
}

}  // namespace

Environment variables_of_task(const Launch& launch, const TaskPlan& task, const Environment& pod) {
  Environment variables = launch.variables;
  // Those of a step that this one was started from.
  std::erase_if(variables, [](const auto& variable) {
    const std::string& name = variable.first;
    return name.starts_with("PMIX_") && !name.starts_with("PMIX_MCA_");
  });
  for (const auto& [name, value] : pod) {
    if (is_pods_own(name)) {
      variables[name] = value;
    } else if (is_pods_default(name) || (launch.inherits_variables && !name.starts_with("SLURM_") &&
                                         name != "ENVIRONMENT")) {
      variables.try_emplace(name, value);
    }
  }
  for (const auto& [name, value] : task.variables) variables[name] = value;
  add_commands_to_path(text_of(pod, "DROVER_HOME"), variables);
  set_gpus(launch, task, pod, variables);
  return variables;
}

}  // namespace drover::slurm_commands::steps
