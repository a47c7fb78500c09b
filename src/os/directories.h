#pragma once

#include <sys/types.h>

#include <string>

#include "base/result.h"

namespace drover::os {

/// make_directory for each that is missing on the way to an absolute path, and for that itself.
Result<> make_directories(const std::string& path, mode_t mode);

}  // namespace drover::os
