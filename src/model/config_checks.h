#pragma once

// The checks that read_config makes of pools and their cluster. An error names its key.

#include "model/config.h"

namespace drover::config_checks {

Result<> check_name(std::string_view field, const std::string& name, std::string_view forbidden);
Result<> check_range(std::string_view field, Money amount, Money most, std::string hint);

Result<> check_pool(const PoolConfig& pool);
Result<> check_kubernetes_keys(const PoolConfig& pool);
Result<> check_prefix_is_apart(const PoolConfig& pool, const Config& config);
Result<> check_partition_of(const QueueConfig& queue, const Config& config);
Result<> check_registries(const ContainerConfig& containers);
Result<> check_slurm(const SlurmConfig& slurm);

}  // namespace drover::config_checks
