#pragma once

// Which pools a workload may use, and what it takes to those of a cluster.

#include "control/admission.h"

namespace drover::control {

using Pools = std::vector<const PoolConfig*>;

/// The spec's, or else the queue's, or else all. A job script that came to the queue by a
/// partition's name keeps to the pools of that partition. Unknown names are left out.
Pools pools_of(const WorkloadSpec& spec, const QueueConfig& queue, const Config& config);

/// Those that can run the spec and share a directory, or why there is none. An update gives the
/// workload's shared_dir, which cannot change.
Result<Pools> choose_among(Pools pools, const WorkloadSpec& spec,
                           const CapabilitiesOf& capabilities_of,
                           const std::optional<std::string>& kept_dir,
                           std::vector<std::string>& warnings);

/// "pool a, with the local engine,", to begin a refusal.
std::string subject_for(const PoolConfig& pool);

/// The first workDir among them, if any.
std::string shared_dir_of(const Pools& pools);

/// Moves the licences that this server does not count to the spec's options for Slurm.
void leave_licenses_to_cluster(WorkloadSpec& spec, const Pools& pools, const Config& config,
                               std::vector<std::string>& warnings);

/// Refuses an unknown queue in terms of partitions, if the server has a cluster that it may mean.
Result<> check_partition_is_known(const WorkloadSpec& spec, const Config& config);

}  // namespace drover::control
