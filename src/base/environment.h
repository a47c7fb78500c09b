#pragma once

// This process's own variables.

#include <string>
#include <string_view>
#include <vector>

namespace drover {

/// Where a system keeps its programs, for a process that is given no PATH.
inline constexpr std::string_view system_path =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// Empty if it is not set.
std::string variable(const char* name);

/// Each as "NAME=value".
std::vector<std::string> own_variables();

}  // namespace drover
