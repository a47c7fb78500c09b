#pragma once

// Run:ai's kinds describe a pod in fields of their own. Each is written as {value: x}, and a set of
// them as {items: {name: {value: x}}}.

#include "formats/manifest/reading.h"

namespace drover::formats::manifest {

/// Puts each field's value, or the map of its items' values, in place of its wrapping.
void unwrap_fields(Value& spec);

/// Takes out of an unwrapped spec what is about its pod, and gives that as a pod's template.
Result<Value> take_runai_pod(Reading& reading, Value& spec);

/// Splits at spaces. Quotes group, and a backslash outside single ones takes a character as it is.
/// Nothing if a quote is left open.
std::optional<std::vector<std::string>> split_words(std::string_view text);

}  // namespace drover::formats::manifest
