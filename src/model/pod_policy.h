#pragma once

// What a workload may pass through to its pods on Kubernetes.

#include "model/config.h"

namespace drover {

/// Begins the name of every object that Drover makes in a namespace. No workload may refer to one.
inline constexpr std::string_view own_object_prefix = "drover-";

/// NVIDIA's runtime gives a container the GPUs that this names, whatever Kubernetes granted it.
inline constexpr std::string_view visible_gpus_variable = "NVIDIA_VISIBLE_DEVICES";

/// Refuses, by its field, what in `kubernetes` and in the roles' `kubernetesPod` is beyond the
/// project's level, would escape quota or credit, reaches Drover's own objects, or is Drover's to
/// settle.
Result<> check_pod_policy(const WorkloadSpec& spec, PodSecurity level, const PoolConfig& pool);

/// For a pool of another engine: refuses what of those the workload cannot do without, such as a
/// claim's volume, and gives a warning for each other field, as "FIELD: why". `subject` is the
/// pool, as in "pool gpu".
Result<std::vector<std::string>> check_without_kubernetes(const WorkloadSpec& spec,
                                                          std::string_view subject);

}  // namespace drover
