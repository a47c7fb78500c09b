#include "model/task_spread.h"

#include <algorithm>

#include "base/text.h"
#include "model/limits.h"

namespace drover {
namespace {

std::int64_t divided_up(std::int64_t amount, std::int64_t divisor) {
  return amount / divisor + (amount % divisor == 0 ? 0 : 1);
}

/// `part` in `all` of an amount, rounded up.
std::int64_t share_of(std::int64_t amount, std::int64_t part, std::int64_t all) {
  if (all <= 0) return amount;
  return static_cast<std::int64_t>((__int128{amount} * part + all - 1) / all);
}

/// What one node holds that has `tasks` of them.
ResourceRequest node_with(std::int64_t tasks, const WorkloadSpec& spec) {
  const BatchOptions& batch = *spec.batch;
  const auto has = [&](const char* variable) { return batch.variables.contains(variable); };
  const std::int64_t all_cpus = spec.resources.counted().cpus.count / 1000;
  const std::int64_t all_gpus = spec.resources.slice().cards;
  const bool has_gpus_per_node = batch.gpus_per_node || has("SLURM_GPUS_PER_SOCKET");
  const std::int64_t gpus = has_gpus_per_node ? all_gpus : share_of(all_gpus, tasks, *batch.ntasks);
  std::int64_t cpus = share_of(all_cpus, tasks, *batch.ntasks);
  if (has("SLURM_CPUS_PER_GPU") && all_gpus > 0) {
    const std::int64_t each =
        parse_integer(batch.variables.at("SLURM_CPUS_PER_GPU")).value_or(all_cpus);
    cpus = std::max(cpus, std::clamp<std::int64_t>(each, 0, all_cpus / all_gpus) * gpus);
  }
  if (has("SLURM_OVERCOMMIT")) cpus = all_cpus;

  ResourceRequest node = spec.resources;
  if (node.gpus) node.gpus = whole(gpus);
  if (node.cpus && cpus > 0) node.cpus = whole(cpus);
  if (node.memory && batch.memory_per_cpu_mi_b) {
    node.memory = Bytes{share_of(node.memory->count, cpus, all_cpus)};
  } else if (node.memory && has("SLURM_MEM_PER_GPU")) {
    node.memory = Bytes{share_of(node.memory->count, gpus, all_gpus)};
  }
  return node;
}

bool holds(const Resources& node, const ResourceRequest& pod) {
  const Resources asked = pod.counted();
  return asked.gpus <= node.gpus && asked.cpus <= node.cpus && asked.memory <= node.memory;
}

/// Zero if it does not hold even one.
std::int64_t most_tasks_on(const Resources& node, const WorkloadSpec& spec) {
  std::int64_t fitting = 0;
  for (std::int64_t too_many = *spec.batch->ntasks + 1LL; too_many - fitting > 1;) {
    const std::int64_t middle = (fitting + too_many) / 2;
    (holds(node, node_with(middle, spec)) ? fitting : too_many) = middle;
  }
  return fitting;
}

}  // namespace

void make_nodes_alike(WorkloadSpec& spec) {
  if (!spec.batch || !spec.distributed || !spec.distributed->nodes) return;
  const auto is_covered = [&](const PodRole& role) {
    return role.command.empty() && role.resources &&
           holds(spec.resources.counted(), *role.resources);
  };
  if (std::ranges::all_of(spec.distributed->roles, is_covered)) spec.distributed->roles.clear();
}

void spread_tasks(WorkloadSpec& spec, const std::vector<Resources>& nodes) {
  if (!spec.batch || spec.distributed || spec.batch->ntasks.value_or(0) < 2 || spec.batch->nodes ||
      !spec.resources.slice().is_whole()) {
    return;
  }
  // A size that was given in place of the script's is that of one node.
  const auto& request = spec.batch->request;
  if (request && request->resources.cpus != spec.resources.cpus) return;
  const std::int64_t tasks = *spec.batch->ntasks;
  std::int64_t most = 0;
  for (const Resources& node : nodes) most = std::max(most, most_tasks_on(node, spec));
  if (most == 0 || most == tasks || divided_up(tasks, most) > limits::nodes) return;
  const std::int64_t count = divided_up(tasks, most);
  spec.resources = node_with(divided_up(tasks, count), spec);
  spec.distributed = Distribution{.nodes = static_cast<int>(count)};
}

}  // namespace drover
