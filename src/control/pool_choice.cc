#include "control/pool_choice.h"

#include <algorithm>

#include "base/text.h"
#include "control/job_script.h"
#include "model/gang.h"
#include "model/mpi_launch.h"
#include "model/partitions.h"
#include "model/reorganizing.h"
#include "model/slurm_options.h"

namespace drover::control {
namespace {

bool names(const WorkloadSpec& spec, const PoolConfig& pool) {
  return std::ranges::count(spec.pools, pool.name) > 0;
}

/// Keeps those that pass. One that the spec names must, and so must one at least.
Result<> keep_if(Pools& pools, const WorkloadSpec& spec,
                 const std::function<Result<>(const PoolConfig&)>& check) {
  Pools kept;
  Result<> first;
  for (const PoolConfig* pool : pools) {
    Result<> checked = check(*pool);
    if (!checked && names(spec, *pool)) return checked;
    if (checked) kept.push_back(pool);
    if (first) first = std::move(checked);
  }
  if (kept.empty()) return first;
  pools = std::move(kept);
  return {};
}

Result<> check_dir_is_kept(const PoolConfig& pool, const std::string& kept_dir) {
  if (pool.work_dir.empty() || pool.work_dir == kept_dir) return {};
  return fail_field("pools",
                    formatted("an update cannot move a workload to pool {}, whose nodes do not see "
                              "its files in {}",
                              pool.name, kept_dir.empty() ? "the server's home" : kept_dir),
                    "use `drover copy` for a new workload there");
}

Result<> check_holds_ranks(const PoolConfig& pool) {
  const auto runtime = pool.container_runtime;
  if (runtime != ContainerRuntime::podman && runtime != ContainerRuntime::docker) return {};
  return fail_field(
      "image",
      formatted("MPI ranks need Apptainer or Pyxis, which pool {} does not use", pool.name),
      "choose another pool; or ask for one node, and begin the command with the image's mpirun",
      ErrorCode::Unsupported);
}

void keep_to_one_dir(Pools& pools, const WorkloadSpec& spec, std::vector<std::string>& warnings) {
  // Exclusive pods divide one machine between them, but on a cluster each has a node.
  const bool must_be_alike = spec.distributed && spec.resources.exclusive;
  const std::string dir = must_be_alike ? pools[0]->work_dir : shared_dir_of(pools);
  const PoolConfig& first = **std::ranges::find(pools, dir, &PoolConfig::work_dir);
  std::erase_if(pools, [&](const PoolConfig* pool) {
    if (pool->work_dir == dir || (pool->work_dir.empty() && !must_be_alike)) return false;
    if (names(spec, *pool)) {
      warnings.push_back(formatted("pools: {} is left out, since {} pool {}", pool->name,
                                   dir.empty() || pool->work_dir.empty()
                                       ? "it places exclusive pods otherwise than"
                                       : "its workDir is not that of",
                                   first.name));
    }
    return true;
  });
}

Result<> check_settings(const Pools& pools, const WorkloadSpec& spec,
                        const CapabilitiesOf& capabilities_of, std::vector<std::string>& warnings) {
  std::vector<std::string> without_options;
  std::optional<Duration> longest_grace;
  for (const PoolConfig* pool : pools) {
    const Capabilities engine = capabilities_of(pool->name);
    if (!engine.slurm_options) without_options.push_back(pool->name);
    if (!longest_grace) longest_grace = engine.longest_grace_period;
  }
  if (longest_grace && spec.grace_period > longest_grace) {
    warnings.push_back(formatted(
        "gracePeriod: on Slurm it has only {} of its {}, since the cluster's KillWait ends it then",
        format_duration(*longest_grace), format_duration(*spec.grace_period)));
  }
  const auto may_burst = [](const PodRole& role) {
    const ResourceRequest& pod = *role.resources;
    return pod.most_cpus() != pod.cpus || pod.most_memory() != pod.memory;
  };
  if (without_options.size() < pools.size() && std::ranges::any_of(roles_of(spec), may_burst)) {
    warnings.emplace_back(
        "resources: on Slurm a pod is held to its cpus and memory, and cannot burst; ask for as "
        "much as it may need");
  }
  if (spec.slurm_options.empty() || spec.batch || without_options.empty()) return {};
  if (without_options.size() == pools.size()) {
    return fail_field("slurmOptions",
                      formatted("pool {} has the {} engine, which takes none", pools[0]->name,
                                name_of(pools[0]->engine)),
                      "choose a Slurm pool, or remove them", ErrorCode::Unsupported);
  }
  warnings.push_back("slurmOptions: they have no effect if it runs in pool " +
                     join(without_options, " or "));
  return {};
}

}  // namespace

Pools pools_of(const WorkloadSpec& spec, const QueueConfig& queue, const Config& config) {
  const std::vector<std::string>& wanted = spec.pools.empty() ? queue.pools : spec.pools;
  Pools pools;
  for (const std::string& name : wanted.empty() ? names_in(config.pools) : wanted) {
    const auto pool = std::ranges::find(config.pools, name, &PoolConfig::name);
    if (pool != config.pools.end() && std::ranges::count(pools, &*pool) == 0) {
      pools.push_back(&*pool);
    }
  }
  const std::vector<std::string> listed = partitions_of_script(spec);
  if (!spec.pools.empty() || std::ranges::count(listed, queue.name) > 0) return pools;
  const auto is_elsewhere = [&](const PoolConfig* pool) {
    return std::ranges::count(listed, partition_of(queue, *pool, config)) == 0;
  };
  if (!std::ranges::all_of(pools, is_elsewhere)) std::erase_if(pools, is_elsewhere);
  return pools;
}

Result<Pools> choose_among(Pools pools, const WorkloadSpec& spec,
                           const CapabilitiesOf& capabilities_of,
                           const std::optional<std::string>& kept_dir,
                           std::vector<std::string>& warnings) {
  if (pools.empty()) return pools;
  if (kept_dir) {
    TRY(keep_if(pools, spec,
                [&](const PoolConfig& pool) { return check_dir_is_kept(pool, *kept_dir); }));
  }
  TRY(keep_if(pools, spec, [&](const PoolConfig& pool) {
    return check_capabilities(spec, capabilities_of(pool.name), subject_for(pool));
  }));
  if (runs_ranks_in_image(spec)) TRY(keep_if(pools, spec, check_holds_ranks));
  keep_to_one_dir(pools, spec, warnings);
  TRY(check_settings(pools, spec, capabilities_of, warnings));
  return pools;
}

std::string subject_for(const PoolConfig& pool) {
  return formatted("pool {}, with the {} engine,", pool.name, name_of(pool.engine));
}

std::string shared_dir_of(const Pools& pools) {
  for (const PoolConfig* pool : pools) {
    if (!pool->work_dir.empty()) return pool->work_dir;
  }
  return "";
}

void leave_licenses_to_cluster(WorkloadSpec& spec, const Pools& pools, const Config& config,
                               std::vector<std::string>& warnings) {
  std::vector<std::string>& words = spec.slurm_options;
  // The last use of an option wins.
  const auto last = std::ranges::find(words.rbegin(), words.rend(), "licenses", option_name);
  const std::string given(last == words.rend() ? "" : option_value(*last));
  std::vector<std::string> entries;
  for (const std::string_view entry : split(given, ',')) {
    if (!entry.empty()) entries.emplace_back(entry);
  }
  const auto moved = std::erase_if(spec.resources.licenses, [&](const auto& license) {
    const auto& [name, count] = license;
    if (config.licenses.contains(name)) return false;
    std::erase_if(entries, [&](const std::string& entry) {
      return entry.substr(0, entry.find_first_of(":=*")) == license.first;
    });
    entries.push_back(count == 1 ? name : formatted("{}:{}", name, count));
    return true;
  });
  if (moved == 0) return;
  (last == words.rend() ? words.emplace_back() : *last) = "--licenses=" + join(entries, ",");
  const auto local = std::ranges::find(pools, "", &PoolConfig::work_dir);
  if (local == pools.end()) return;
  warnings.push_back(formatted(
      "resources.licenses: those that only Slurm counts are not held if it runs in pool {}",
      (*local)->name));
}

Result<> check_partition_is_known(const WorkloadSpec& spec, const Config& config) {
  if (spec.queue.empty() || queue_named(spec.queue, config) != nullptr) return {};
  const bool is_shared = has_shared_partition(config);
  if (!config.site &&
      (is_shared || (spec.batch && std::ranges::any_of(config.pools, is_of_cluster)))) {
    return fail_field("queue",
                      formatted("there is no queue {}, and Slurm cannot be reached to ask for its "
                                "partitions",
                                quote(spec.queue)),
                      "try again later; `drover status` says what is wrong",
                      ErrorCode::Unavailable);
  }
  if (!is_shared) return {};
  for (const QueueConfig& queue : config.queues) {
    if (!runs_in(queue, spec.queue, config)) continue;
    return fail_field("queue", formatted("partition {} has no queue of that name here", spec.queue),
                      formatted("use queue {}, which runs there", queue.name));
  }
  return fail_field("queue", "there is no queue or partition " + quote(spec.queue),
                    "use one of: " + join(names_in(config.queues), ", "));
}

}  // namespace drover::control
