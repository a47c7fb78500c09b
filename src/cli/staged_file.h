#pragma once

#include <functional>
#include <string>

#include "base/result.h"

namespace drover::cli {

using WriteBytes = std::function<Result<>(std::string_view)>;

/// Makes the file at `path` from what `produce` writes. It appears whole or not at all, also if a
/// signal ends the program. A link at `path` is replaced, not followed. For one thread only.
Result<> write_whole_file(const std::string& path, bool executable,
                          const std::function<Result<>(const WriteBytes&)>& produce);

}  // namespace drover::cli
