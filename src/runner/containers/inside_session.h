#pragma once

#include <string>
#include <vector>

#include "base/fd.h"

namespace drover::runner::containers {

/// Serves one connection to the container's entrance, in a child of its keeper. When the command
/// ends or the connection closes, it kills all that the command started.
[[noreturn]] void serve_session(Fd link, std::vector<std::string> environment);

}  // namespace drover::runner::containers
