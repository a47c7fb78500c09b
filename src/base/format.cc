// Debian has no static fmt.
#define FMT_HEADER_ONLY
#include "base/format.h"

#include <fmt/format.h>

namespace drover {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace drover
