#include "model/partitions.h"

#include <algorithm>

#include "model/site.h"

namespace drover {

bool is_of_cluster(const PoolConfig& pool) {
  return pool.engine == EngineKind::slurm;
}

bool is_of_kubernetes(const PoolConfig& pool) {
  return pool.engine == EngineKind::kubernetes;
}

bool is_remote(const PoolConfig& pool) {
  return !pool.work_dir.empty() || is_of_kubernetes(pool);
}

bool is_shared_partition(const PoolConfig& pool) {
  return is_of_cluster(pool) && pool.is_shared();
}

bool has_shared_partition(const Config& config) {
  return std::ranges::any_of(config.pools, is_shared_partition);
}

const PoolConfig* pool_named(std::string_view name, const Config& config) {
  const auto found = std::ranges::find(config.pools, name, &PoolConfig::name);
  return found == config.pools.end() ? nullptr : &*found;
}

const QueueConfig* queue_named(std::string_view name, const Config& config) {
  const auto found = std::ranges::find(config.queues, name, &QueueConfig::name);
  return found == config.queues.end() ? nullptr : &*found;
}

bool reaches(const QueueConfig& queue, const std::string& pool) {
  return queue.pools.empty() || std::ranges::count(queue.pools, pool) > 0;
}

bool has_rules(const QueueConfig& queue) {
  const QueueConfig bare{.name = queue.name, .pools = queue.pools, .partition = queue.partition};
  return to_json(queue) != to_json(bare);
}

std::string partition_of(const PoolConfig& pool, const Config& config) {
  if (!is_of_cluster(pool) || !pool.partition.empty() || !config.site) return pool.partition;
  const Partition* usual = config.site->partition("");
  return usual == nullptr ? "" : usual->name;
}

std::string partition_of(const QueueConfig& queue, const PoolConfig& pool, const Config& config) {
  if (!reaches(queue, pool.name)) return "";
  if (is_shared_partition(pool) && !queue.partition.empty()) return queue.partition;
  return partition_of(pool, config);
}

bool runs_in(const QueueConfig& queue, std::string_view partition, const Config& config) {
  return !partition.empty() && std::ranges::any_of(config.pools, [&](const PoolConfig& pool) {
    return partition_of(queue, pool, config) == partition;
  });
}

}  // namespace drover
