#pragma once

#include <string_view>

namespace drover {

std::string_view version();

}  // namespace drover
