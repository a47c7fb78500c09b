#pragma once

// A job script was written for some cluster, and names that cluster's partitions and accounts.
// These fit one to this server.

#include "control/pool_choice.h"

namespace drover::control {

/// As its --partition lists them. None for other workloads.
std::vector<std::string> partitions_of_script(const WorkloadSpec& spec);

/// Replaces the name of a partition with that of the queue which stands for it.
void settle_queue(WorkloadSpec& spec, const Owner& owner, const Config& config,
                  std::vector<std::string>& warnings);

/// Replaces the name of an account with that of its project.
void settle_project(WorkloadSpec& spec, const Owner& owner, const Config& config,
                    const Organization& organization, std::vector<std::string>& warnings);

/// Makes its nodes alike where a pool needs that, and spreads tasks that no node of a dedicated
/// pool holds.
void settle_nodes(WorkloadSpec& spec, const Pools& pools, const Config& config,
                  const CapabilitiesOf& capabilities_of);

/// For any workload that was admitted to `pools`, of which one at least is a cluster's.
Result<Handover> handover_of(const WorkloadSpec& spec, const Pools& pools, const Config& config,
                             const Organization& organization, std::vector<std::string>& warnings);

}  // namespace drover::control
