#pragma once

#include <string_view>

namespace drover::app {

/// The runner's executable, which this binary carries.
std::string_view embedded_runner();

}  // namespace drover::app
