#pragma once

// Laying one pod's template over another.

#include "model/pod_fragments.h"

namespace drover::engines::kubernetes {

/// `over` wins. Maps are merged, and a null changes nothing. Lists are joined, and the items that
/// Kubernetes tells apart by a key are matched by it. A container is found by its name among
/// `containers` and `initContainers` alike; one that `pod` lacks is added only if it has an image.
/// A node must satisfy the required affinities of both.
void merge_pod(Value& pod, const Value& over);

/// The container or init container of that name in a pod's template, or null.
const Value* container_named(const Value& pod, std::string_view name);

/// The fields of a fragment that did not get their way in a pod that it was merged into.
std::vector<std::string> overruled_fields(const FragmentPart& fragment, const Value& pod);

/// The field of a fragment that `path` in such a pod came from, as in "spec.volumes[3].nfs". It is
/// empty if the fragment has nothing there.
std::string field_behind(std::string_view path, const Value& pod, const FragmentPart& fragment);

}  // namespace drover::engines::kubernetes
