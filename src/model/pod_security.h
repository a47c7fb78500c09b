#pragma once

// Kubernetes' Pod Security Standards, as of 1.34. A cluster enforces them too, but names no field,
// and a namespace that an administrator made may be more lenient than its project.

#include "model/config.h"
#include "model/pod_fragments.h"

namespace drover {

/// Refuses what a pod's fragment asks for beyond that level. What it leaves out is no fault.
Result<> check_pod_security(const FragmentPart& pod, PodSecurity level);

/// The refusal of a field, where `what` is allowed only from the level `needed` on.
Failure beyond_level(std::string_view field, std::string_view what, PodSecurity level,
                     PodSecurity needed = PodSecurity::privileged);

}  // namespace drover
