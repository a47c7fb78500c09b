#pragma once

#include <string_view>

namespace drover::app {

/// The pack of the console's files; empty in a build without them.
std::string_view embedded_console();

}  // namespace drover::app
