#pragma once

// Text as a terminal lays it out. All of it must be printable().

#include <string>
#include <string_view>
#include <vector>

namespace drover::cli {

/// In columns: two for a wide character, none for a combining one.
std::size_t width_of(std::string_view text);

/// `text`, or as much of it as fits with an ellipsis.
std::string cut_to(std::string_view text, std::size_t width);

/// Lines that fit, broken at spaces where there are any; at least one.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

}  // namespace drover::cli
