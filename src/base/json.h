#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/value.h"

namespace drover {

/// Errors carry their line. Only replies of Drover's own may have more parts than the default.
Result<Value> parse_json(std::string_view text, std::size_t most_parts = largest_document);

/// Always valid JSON, on one line. parse_json gives back the same bytes, UTF-8 or not.
std::string write_json(const Value& value);

}  // namespace drover
