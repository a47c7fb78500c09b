#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace drover::os {

/// The first file of that name in the directories of `path` that allows `access_mode`.
std::optional<std::string> find_in_path(std::string_view name, std::string_view path,
                                        int access_mode);

}  // namespace drover::os
