#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace drover::engines::local {

/// Where a runner would find the program: on this process's PATH, or in the system's directories.
std::optional<std::string> find_installed(std::string_view program);

/// It looks afresh each time, so that installing one needs no restart.
bool has_container_runtime();

}  // namespace drover::engines::local
