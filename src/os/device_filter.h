#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace drover::os {

/// Forbids a cgroup, of either version, to open the character devices `major`:`minors`.
Result<> deny_devices(const std::string& cgroup, int major, const std::vector<int>& minors);

/// Whether this process may load the eBPF program that cgroups v2 needs for that.
Result<> check_device_filters();

}  // namespace drover::os
