#pragma once

#include <functional>

#include "engines/kubernetes/provision.h"

namespace drover::engines::kubernetes {

/// `prepare_namespace` without the runner.
Result<> enter_namespace(const Cluster& cluster, const KubernetesPlace& place, PodSecurity level);

/// Some of what a new namespace needs is made or learnt a moment later. This repeats a call while
/// its error `is_too_early`, for a few seconds, and gives the last result.
Result<> with_patience(const std::function<Result<>()>& call, bool (*is_too_early)(const Error&));

/// Whether a request was refused only because its namespace has gone, and Drover's rights with it.
bool has_gone_with_namespace(const kube::Client& client, const std::string& name_space,
                             const Error& error);

}  // namespace drover::engines::kubernetes
