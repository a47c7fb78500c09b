#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/value.h"

namespace drover {

/// Reads a file of one document, however an editor saved it, expanding aliases and merge keys.
/// An empty file gives null. Errors carry their line.
Result<Value> parse_yaml(std::string_view bytes);

std::string write_yaml(const Value& value);

}  // namespace drover
