#pragma once

// The commands that describe this version, on standard output.

#include <string>

#include "base/result.h"

namespace drover::app {

Result<> print_openapi();
Result<> print_schema();
Result<> print_reference(const std::string& page);

}  // namespace drover::app
