#pragma once

// What the API server says of a pod, in the terms of the spec that it was made from. No I/O.

#include "model/config.h"
#include "model/pod_fragments.h"

namespace drover::engines::kubernetes {

/// With the field that is at fault, if that can be told. `fragment` is the workload's for that pod.
Error explain_refusal_of_pod(Error refusal, const Value& pod, const FragmentPart& fragment,
                             const PoolConfig& pool);

/// The path that a refusal names in its object, such as "spec.ports[0].port"; empty if none.
std::string path_in(const Error& refusal);

/// Whether a ResourceQuota refused only because of what others hold just now.
bool fits_quota_later(const Error& refusal);

}  // namespace drover::engines::kubernetes
