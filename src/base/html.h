#pragma once

#include <string>
#include <string_view>

namespace drover {

/// What stays text in an element, or in an attribute that is in quotes.
std::string html_text(std::string_view text);

}  // namespace drover
