#pragma once

// Which nodes a pod is sent to, and which it could run on.

#include "engines/kubernetes/objects/crew.h"
#include "model/pod_fragments.h"

namespace drover::engines::kubernetes {

/// Whether its pods need more of a node than Drover's scheduler knows of. Tied to the node that it
/// picked, such a pod might never start.
bool has_unknown_needs(const Crew& crew);

/// Adds the node of a placement, if it has one, to the affinity of a pod or of its template.
void send_to_node(const PlannedPod& planned, Value& pod);

/// The first field of a pod's fragment that a Node does not satisfy; empty if there is none. It
/// looks at labels and at extended resources, and not at what is free.
std::string unmet_field(const FragmentPart& pod, const Value& node);

}  // namespace drover::engines::kubernetes
