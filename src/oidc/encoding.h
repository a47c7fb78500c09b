#pragma once

// The forms in which providers write bytes and values.

#include <optional>

#include "base/value.h"

namespace drover::oidc {

std::string to_base64(std::string_view bytes);

/// Without padding.
std::string to_base64url(std::string_view bytes);
std::optional<std::string> from_base64url(std::string_view text);

/// The item of a map, if that is a string; else empty.
std::string text_at(const Value& map, std::string_view key);

/// The item of a map, if that is a number.
std::optional<double> number_at(const Value& map, std::string_view key);

/// A string, or the strings of a list. `value` may be null.
std::vector<std::string> texts_of(const Value* value);

}  // namespace drover::oidc
