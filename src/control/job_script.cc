#include "control/job_script.h"

#include <algorithm>

#include "base/text.h"
#include "model/partitions.h"
#include "model/reorganizing.h"
#include "model/roles.h"
#include "model/site.h"
#include "model/task_spread.h"

namespace drover::control {
namespace {

/// The first that passes and is open to the owner, or else the first that passes.
const QueueConfig* find_queue(const WorkloadSpec& spec, const Owner& owner, const Config& config,
                              const std::function<bool(const QueueConfig&)>& passes) {
  const QueueConfig* first = nullptr;
  for (const QueueConfig& queue : config.queues) {
    const auto is_reached = [&](const std::string& pool) { return reaches(queue, pool); };
    if (!passes(queue) || !std::ranges::all_of(spec.pools, is_reached)) continue;
    if (is_open_to(queue, owner.name, spec.project)) return &queue;
    if (first == nullptr) first = &queue;
  }
  return first;
}

/// Whether the spec names its pools, and none of those can run anything in a partition at will.
bool names_no_shared_pool(const WorkloadSpec& spec, const Config& config) {
  return !spec.pools.empty() && std::ranges::none_of(config.pools, [&](const PoolConfig& pool) {
    return is_shared_partition(pool) && std::ranges::count(spec.pools, pool.name) > 0;
  });
}

bool may_be_partition(const std::string& name, const Config& config) {
  if (config.site) return !name.empty() && config.site->partition(name) != nullptr;
  return std::ranges::any_of(config.pools, is_of_cluster);
}

/// Null if nothing here stands for the partition.
const QueueConfig* queue_for_partition(const std::string& name, const WorkloadSpec& spec,
                                       const Owner& owner, const Config& config) {
  const QueueConfig* named = queue_named(name, config);
  if (named != nullptr && !(named->is_discovered && names_no_shared_pool(spec, config))) {
    return named;
  }
  const QueueConfig* own = find_queue(spec, owner, config, [&](const QueueConfig& queue) {
    return queue.partition == name && !queue.is_discovered;
  });
  if (own != nullptr) return own;
  if (names_no_shared_pool(spec, config) && may_be_partition(name, config)) {
    return find_queue(spec, owner, config,
                      [](const QueueConfig& queue) { return !queue.is_discovered; });
  }
  return find_queue(spec, owner, config,
                    [&](const QueueConfig& queue) { return runs_in(queue, name, config); });
}

/// The script's others come along if they are under no other rules, quotas or price.
std::string partitions_for(const WorkloadSpec& spec, const QueueConfig& queue,
                           const PoolConfig& pool, const Config& config,
                           std::vector<std::string>& warnings) {
  const std::vector<std::string> listed = partitions_of_script(spec);
  const std::string own = partition_of(queue, pool, config);
  if (listed.size() < 2 || std::ranges::count(listed, own) == 0) return queue.partition;
  std::vector<std::string> kept;
  std::vector<std::string> others;
  for (const std::string& name : listed) {
    const QueueConfig* other = queue_named(name, config);
    const bool is_alike = other != nullptr && partition_of(*other, pool, config) == name &&
                          !has_rules(*other) && !has_rules(queue);
    (name == own || is_alike ? kept : others).push_back(printable(name));
  }
  if (!others.empty()) {
    warnings.push_back(
        formatted("queue: it waits in {} and not in {}, which is unknown or under other terms here",
                  join(kept, ","), join(others, ",")));
  }
  return join(kept, ",");
}

Result<std::string> account_for(const WorkloadSpec& spec, const Config& config,
                                const Organization& organization,
                                std::vector<std::string>& warnings) {
  std::string account = account_of(*organization.project(spec.project), config);
  std::string given = spec.batch ? to_lower(spec.batch->account.value_or("")) : "";
  if (given.empty() || given == account) return account;
  if (given == to_lower(spec.project)) {
    const bool knows_accounts = config.site && !config.site->accounts.empty();
    const bool is_free = project_of_account(given, organization, config) == nullptr;
    return account.empty() && !knows_accounts && is_free ? given : account;
  }
  const auto has_it = [&](const Project& project) {
    return to_lower(project.name) == given || account_of(project, config) == given;
  };
  if (account.empty() && std::ranges::none_of(organization.projects, has_it)) {
    if (can_be_users_name(given)) return given;
    return fail_field("project", quote(given) + " cannot be an account's name",
                      "give --account one of those that `sacctmgr list account` shows");
  }
  warnings.push_back(
      formatted("project: as work of {} it runs under {}, and not under {}", spec.project,
                account.empty() ? "your default account" : "account " + account, quote(given)));
  return account;
}

}  // namespace

std::vector<std::string> partitions_of_script(const WorkloadSpec& spec) {
  std::vector<std::string> names;
  if (!spec.batch || !spec.batch->partition) return names;
  for (const std::string_view name : split(*spec.batch->partition, ',')) {
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

void settle_queue(WorkloadSpec& spec, const Owner& owner, const Config& config,
                  std::vector<std::string>& warnings) {
  if (spec.queue.empty()) return;
  std::vector<std::string> listed = partitions_of_script(spec);
  if (listed.empty() || listed[0] != spec.queue) listed = {spec.queue};
  for (const std::string& name : listed) {
    const QueueConfig* queue = queue_for_partition(name, spec, owner, config);
    if (queue == nullptr) continue;
    spec.queue = queue->name;
    if (queue->name == name || !names_no_shared_pool(spec, config)) return;
    const Pools pools = pools_of(spec, *queue, config);
    const auto is_there = [&](const PoolConfig* pool) {
      return partition_of(*pool, config) == name;
    };
    const auto is_local = [](const PoolConfig* pool) { return !is_of_cluster(*pool); };
    if (std::ranges::none_of(pools, is_there) &&
        (has_rules(*queue) || !std::ranges::all_of(pools, is_local))) {
      warnings.push_back(formatted("queue: pool {} has no partition {}, so it goes to queue {}",
                                   printable(spec.pools[0]), printable(name), queue->name));
    }
    return;
  }
}

void settle_project(WorkloadSpec& spec, const Owner& owner, const Config& config,
                    const Organization& organization, std::vector<std::string>& warnings) {
  if (spec.project != spec.batch->account) return;
  const Project* named = organization.project(spec.project);
  if (named != nullptr && !named->discovered) return;
  if (const Project* first = project_of_account(spec.project, organization, config)) {
    const auto is_usable = [&, account = to_lower(spec.project)](const Project& project) {
      return account_of(project, config) == account &&
             (owner.administrator || may_use(organization, project, owner.name));
    };
    if (is_usable(*first)) {
      spec.project = first->name;
    } else if (const auto other = std::ranges::find_if(organization.projects, is_usable);
               other != organization.projects.end()) {
      spec.project = other->name;
    }
    return;
  }
  // As under a Slurm that enforces no accounts.
  const auto is_by_hand = [](const Project& project) {
    return !project.discovered && project.name != default_name;
  };
  if (named != nullptr || std::ranges::any_of(organization.projects, is_by_hand)) return;
  warnings.push_back(formatted("project: there is no project {}, so it runs in {}",
                               quote(spec.project), default_name));
  spec.project = default_name;
}

void settle_nodes(WorkloadSpec& spec, const Pools& pools, const Config& config,
                  const CapabilitiesOf& capabilities_of) {
  const auto needs_like_nodes = [&](const PoolConfig* pool) {
    return !capabilities_of(pool->name).unlike_roles;
  };
  if (spec.distributed && std::ranges::any_of(pools, needs_like_nodes)) make_nodes_alike(spec);
  if (!config.site) return;
  std::vector<Resources> largest_nodes;
  for (const PoolConfig* pool : pools) {
    if (!is_of_cluster(*pool) || pool->is_shared()) continue;
    if (const Partition* partition = config.site->partition(pool->partition)) {
      largest_nodes.push_back(partition->largest_node);
    }
  }
  spread_tasks(spec, largest_nodes);
}

Result<Handover> handover_of(const WorkloadSpec& spec, const Pools& pools, const Config& config,
                             const Organization& organization, std::vector<std::string>& warnings) {
  Handover handover{.shared_dir = shared_dir_of(pools)};
  handover.account = TRY(account_for(spec, config, organization, warnings));
  const QueueConfig& queue = *queue_named(spec.queue, config);
  const auto shared = std::ranges::find_if(pools, &PoolConfig::is_shared);
  if (shared != pools.end()) {
    handover.partition = partitions_for(spec, queue, **shared, config, warnings);
  }
  if (config.site) return handover;
  if (shared != pools.end() && queue.partition.empty() && queue.name != default_name) {
    warnings.push_back(
        formatted("queue: Slurm has not yet said whether it has a partition {}, so "
                  "it goes to that of pool {}",
                  queue.name, (*shared)->name));
  }
  if (handover.account.empty() && spec.project != default_name) {
    warnings.push_back(
        formatted("project: Slurm has not yet said whether it has an account {}, so "
                  "it runs under your default account",
                  spec.project));
  }
  return handover;
}

}  // namespace drover::control
