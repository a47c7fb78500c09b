#pragma once

#include <string_view>

namespace drover::protocol {

/// With it and the private directory, the runner is the command of a pod whose set-up has a `rank`.
inline constexpr std::string_view launch_ranks_option = "--mpi-launch";

}  // namespace drover::protocol
