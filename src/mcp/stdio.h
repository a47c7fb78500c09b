#pragma once

#include "base/result.h"

namespace drover::mcp {

/// Answers each line of the standard input with one on the standard output, until the input has
/// ended and every call has been answered. It needs no server until a tool is called.
Result<> serve_stdio();

}  // namespace drover::mcp
