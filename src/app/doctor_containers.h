#pragma once

#include <vector>

#include "app/finding.h"
#include "model/config.h"

namespace drover::app {

/// What this machine has for running the images of these local pools. It runs no runtime.
std::vector<Finding> examine_containers(const std::vector<PoolConfig>& pools, bool has_gpus);

}  // namespace drover::app
