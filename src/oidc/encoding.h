#pragma once

// The forms in which providers write values.

#include <optional>

#include "base/value.h"

namespace drover::oidc {

/// The item of a map, if that is a string; else empty.
std::string text_at(const Value& map, std::string_view key);

/// The item of a map, if that is a number.
std::optional<double> number_at(const Value& map, std::string_view key);

/// A string, or the strings of a list. `value` may be null.
std::vector<std::string> texts_of(const Value* value);

}  // namespace drover::oidc
