#include "simulator/machines.h"

#include <algorithm>

#include "base/text.h"
#include "model/limits.h"

namespace drover::simulator {
namespace {

constexpr int gpus_of_philly_node = 4;
constexpr std::int64_t most_gpus = 1'000'000;
constexpr Milli ample_cpus = whole(1'000'000);
constexpr Bytes ample_memory = mebibytes(1LL << 24);
constexpr Bytes most_memory = {1LL << 60};

std::int64_t parts_in(Milli total, Milli each) {
  return (total.count + each.count - 1) / each.count;
}

/// The most of a resource that one pod asks for, and that the trace shows in use at once.
struct Extremes {
  Milli pod;
  Milli peak;
};

Extremes extremes_of(const Trace& trace, Resource resource) {
  Extremes extremes;
  std::vector<std::pair<TimePoint, std::int64_t>> changes;
  changes.reserve(2 * trace.jobs.size());
  for (const TraceJob& job : trace.jobs) {
    Milli each = amount_in(job.resources.counted(), resource);
    if (resource == Resource::gpus && job.resources.gpu_memory) {
      each = whole(job.resources.slice().cards);
    }
    extremes.pod = std::max(extremes.pod, each);
    const std::int64_t total = std::min(each.count * job.pods.value_or(1), ample_cpus.count);
    const TimePoint start = job.started.value_or(job.submitted);
    changes.emplace_back(start, total);
    changes.emplace_back(start + std::max(job.run_time, 1ms), -total);
  }
  std::ranges::sort(changes);
  Milli held;
  for (const auto& change : changes) {
    held += Milli{change.second};
    extremes.peak = std::max(extremes.peak, held);
  }
  return extremes;
}

PoolSize size_pool(const PoolConfig& pool, const Trace& trace, const Setup& setup) {
  const Extremes gpus = extremes_of(trace, Resource::gpus);
  const Extremes cpus = extremes_of(trace, Resource::cpus);
  // A Drover server's pool is one machine.
  const auto usual = trace.format == TraceFormat::drover ? &Extremes::peak : &Extremes::pod;
  const bool is_philly = trace.format == TraceFormat::philly;

  PoolSize size{.name = pool.name, .cpus = pool.cpus, .memory = pool.memory};
  size.gpus = pool.gpus.value_or(
      is_philly ? gpus_of_philly_node
                : static_cast<int>(std::min(parts_in(gpus.*usual, whole(1)), most_gpus + 1)));
  const bool only_gpus_count = gpus.pod > Milli{} && (is_philly || pool.gpus > 0);
  if (!size.cpus && !only_gpus_count) {
    size.cpus = trace.cpus.value_or(whole(parts_in(cpus.*usual, whole(1))));
  }

  if (const auto given = setup.nodes.find(pool.name); given != setup.nodes.end()) {
    size.nodes = given->second;
  } else if (!setup.tenants.empty()) {
    size.nodes = 0;
    for (const auto& tenant : setup.tenants) size.nodes += tenant.second;
  } else if (!pool.gpus && !pool.cpus && trace.format != TraceFormat::swf) {
    if (size.gpus > 0) size.nodes = std::max(size.nodes, parts_in(gpus.peak, whole(size.gpus)));
    if (size.cpus) size.nodes = std::max(size.nodes, parts_in(cpus.peak, *size.cpus));
  }
  return size;
}

}  // namespace

Resource counted_resource(const Trace& trace) {
  const auto has_gpus = [](const TraceJob& job) { return job.resources.slice().cards > 0; };
  return std::ranges::any_of(trace.jobs, has_gpus) ? Resource::gpus : Resource::cpus;
}

Result<std::vector<PoolSize>> size_pools(const Trace& trace, const Setup& setup) {
  std::vector<PoolSize> pools;
  std::int64_t nodes = 0;
  std::int64_t gpus = 0;
  Bytes memory;
  for (const PoolConfig& pool : setup.config.pools) {
    const PoolSize& size = pools.emplace_back(size_pool(pool, trace, setup));
    if (size.nodes == 0) {
      return fail(ErrorCode::Invalid, "the tenants have no nodes", "give some, or pass --nodes");
    }
    const Bytes each = size.memory.value_or(Bytes{});
    if (size.nodes > limits::nodes - nodes || size.nodes * size.gpus > most_gpus - gpus ||
        each.count > (most_memory - memory).count / size.nodes) {
      return fail(ErrorCode::TooLarge,
                  formatted("pool {}, with {} of {} each, takes the cluster over {} nodes, {} GPUs "
                            "or {} of memory",
                            pool.name, count_of(size.nodes, "node"), count_of(size.gpus, "GPU"),
                            limits::nodes, most_gpus, format_bytes(most_memory)),
                  "give a smaller one with --nodes and --gpus, or in the configuration");
    }
    nodes += size.nodes;
    gpus += size.nodes * size.gpus;
    memory += Bytes{size.nodes * each.count};
  }
  return pools;
}

std::vector<Node> nodes_of(const std::vector<PoolSize>& pools, const Config& config) {
  std::vector<Node> nodes;
  for (std::size_t i = 0; i < pools.size(); ++i) {
    const PoolSize& pool = pools[i];
    Node node{.pool = pool.name,
              .cpus = pool.cpus.value_or(ample_cpus),
              .memory = pool.memory.value_or(ample_memory)};
    for (int index = 0; index < pool.gpus; ++index) {
      node.gpus.push_back({.index = index, .memory = config.pools[i].gpu_memory.value_or(Bytes{})});
    }
    for (std::int64_t number = 1; number <= pool.nodes; ++number) {
      node.name = formatted("{}-{}", pool.name, number);
      nodes.push_back(node);
    }
  }
  return nodes;
}

Organization with_tenants(const Setup& setup, const PoolSize& pool, Resource resource) {
  Organization organization = setup.organization;
  for (const auto& [name, nodes] : setup.tenants) {
    auto& projects = organization.projects;
    auto project = std::ranges::find(projects, name, &Project::name);
    if (project == projects.end()) project = projects.insert(project, {{.name = name}});
    const bool by_gpus = resource == Resource::gpus;
    std::optional<Milli>& quota = by_gpus ? project->quota.gpus : project->quota.cpus;
    const Milli each = by_gpus ? whole(pool.gpus) : pool.cpus.value_or(ample_cpus);
    if (!quota) quota = Milli{nodes * each.count};
  }
  return organization;
}

}  // namespace drover::simulator
