#pragma once

// Whether a workload goes to Kubernetes, and where it is there.

#include "control/pool_choice.h"

namespace drover::control {

/// Gives a spec that names a namespace and no project the owner's project that it stands for.
void choose_project_by_namespace(WorkloadSpec& spec, const Owner& owner, const Config& config,
                                 const Organization& organization);

/// A workload runs on Kubernetes or on hosts, never on both, since its files cannot follow it.
/// This keeps the pools of one sort that can run the spec, or says why there are none.
Result<Pools> choose_sort(const Pools& pools, const WorkloadSpec& spec, const Owner& owner,
                          const CapabilitiesOf& capabilities_of, const Bounds& bounds,
                          std::vector<std::string>& warnings);

/// For a spec whose pools are on Kubernetes. Keeps those that share a cluster and storage, refuses
/// what its project may not do there, and drops what was captured of the submitter's machine.
Result<KubernetesPlace> settle_place(WorkloadSpec& spec, Pools& pools, const Config& config,
                                     const Organization& organization, const Bounds& bounds,
                                     std::vector<std::string>& warnings);

/// For any other. Warns of a namespace that is not its project's.
void drop_namespace(WorkloadSpec& spec, const Config& config, const Organization& organization,
                    std::vector<std::string>& warnings);

}  // namespace drover::control
