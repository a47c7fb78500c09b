#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace drover::runner::containers {

inline constexpr std::string_view runscript_path = "/.singularity.d/runscript";

/// What an Apptainer image with this runscript runs by itself; nothing if it has none. For one that
/// was converted, that is the original's entry point, which so needs no shell and meets none.
std::vector<std::string> entry_point_in(std::string_view runscript,
                                        const std::vector<std::string>& arguments);

}  // namespace drover::runner::containers
