#pragma once

// How pools and queues stand to a cluster's partitions.

#include "model/config.h"

namespace drover {

/// The account that all others are under.
inline constexpr std::string_view root_account = "root";

/// Whether its cluster has partitions and accounts, as Slurm's does.
bool is_of_cluster(const PoolConfig& pool);
bool is_of_kubernetes(const PoolConfig& pool);

/// Whether its nodes are a cluster's of either kind. Only work that names it goes there.
bool is_remote(const PoolConfig& pool);

/// Whether it hands work to a partition's own queue.
bool is_shared_partition(const PoolConfig& pool);
bool has_shared_partition(const Config& config);

/// Null if there is none.
const PoolConfig* pool_named(std::string_view name, const Config& config);

/// Null if there is none.
const QueueConfig* queue_named(std::string_view name, const Config& config);

bool reaches(const QueueConfig& queue, const std::string& pool);

/// Whether it has any limit, default or price factor of its own.
bool has_rules(const QueueConfig& queue);

/// Empty for a pool that has none, and for one of the default partition until the site is known.
std::string partition_of(const PoolConfig& pool, const Config& config);

/// Where a queue's work runs in that pool. Empty too if the queue does not reach it.
std::string partition_of(const QueueConfig& queue, const PoolConfig& pool, const Config& config);

/// Whether it runs there in any pool.
bool runs_in(const QueueConfig& queue, std::string_view partition, const Config& config);

}  // namespace drover
