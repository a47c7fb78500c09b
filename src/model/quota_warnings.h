#pragma once

#include "model/organization.h"

namespace drover {

/// What each pool has, by its name.
using Capacities = std::map<std::string, Resources>;

/// The promises that a change makes and that may not be kept: quotas that add up to more than
/// their pool or their department has, and new quotas whose room a project with none could take.
std::vector<std::string> quota_warnings(const Organization& before, const Organization& after,
                                        const Capacities& capacities);

/// The keys of the configuration that name a project, such as "queues[1].projects".
std::vector<std::string> keys_naming(const Config& config, const std::string& project);

}  // namespace drover
