#pragma once

#include <string_view>

namespace drover {

/// One line on standard error, with the time. Safe from any thread.
void log_info(std::string_view message);
void log_warning(std::string_view message);

}  // namespace drover
