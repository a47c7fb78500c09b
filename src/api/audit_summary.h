#pragma once

// What the audit log keeps of a request's own text.

#include "base/value.h"

namespace drover::api {

/// Printable, cut short, and hidden if it holds a token or a link's secret.
std::string safe_text(std::string_view text);

/// "name=resnet gpus=2 command env": a map's keys, with the values of only those that are known to
/// hold nothing private. Empty values are left out, unless the map `is_patch`.
std::string summary_of(const Value& fields, bool is_patch);

/// The program that an exec's first message starts. Its arguments may hold anything, so they are
/// only counted.
Value fields_of_start(std::string_view message);

}  // namespace drover::api
