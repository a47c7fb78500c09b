#pragma once

#include <string_view>
#include <vector>

#include "app/finding.h"
#include "model/config.h"
#include "model/home.h"

namespace drover::app {

/// Checks the cluster, and each Slurm pool by a tiny job. Call it while no other thread runs.
std::vector<Finding> examine_slurm(const Config& config, const Home& home,
                                   std::string_view runner_program);

}  // namespace drover::app
