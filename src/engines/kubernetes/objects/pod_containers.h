#pragma once

// A pod's containers, before any fragment is merged in.

#include "engines/kubernetes/objects/pod_variables.h"
#include "engines/kubernetes/objects/pod_volumes.h"
#include "protocol/registries.h"

namespace drover::engines::kubernetes {

/// Unpacks the runner, and makes the pod's directories and its files that may be written to.
Value install_container_of(const std::string& image, const PodVolumes& volumes);

/// The runner's command line for one of protocol::kubernetes::part.
Value runner_command(std::string_view part);

/// Sets a pod's `initContainers` and `containers`. `command` is what the runner is given on its
/// command line.
Result<> add_containers_to(Value& pod, const Crew& crew, const protocol::Containers& registries,
                           const std::vector<std::string>& command, const PodVariables& variables,
                           const PodVolumes& volumes);

}  // namespace drover::engines::kubernetes
