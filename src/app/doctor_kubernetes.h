#pragma once

#include <vector>

#include "app/finding.h"
#include "model/config.h"
#include "model/organization.h"

namespace drover::app {

/// Checks the cluster of each Kubernetes pool, and the namespaces that these projects have there.
/// It makes nothing. Call it while no other thread runs.
std::vector<Finding> examine_kubernetes(const Config& config, const std::vector<Project>& projects);

}  // namespace drover::app
