#pragma once

#include <fmt/core.h>

#include <string>

namespace drover {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with its machinery compiled once rather than in every file.
template <class... Args>
[[nodiscard]] std::string formatted(fmt::format_string<Args...> pattern, Args&&... args) {
  return format_arguments(pattern, fmt::make_format_args(args...));
}

}  // namespace drover
