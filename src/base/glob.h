#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace drover {

/// As a part of a pattern, any number of names.
inline constexpr std::string_view any_depth = "**";

/// The names in a path or a pattern, without "." and empty ones.
std::vector<std::string> names_along(std::string_view path);

/// As fnmatch(), where * matches a leading dot too.
bool name_matches(const std::string& glob, const std::string& name);

/// Each of `globs` is for name_matches, or `any_depth`, which at the end needs at least one name.
bool path_matches(std::span<const std::string> globs, std::span<const std::string> names);

}  // namespace drover
