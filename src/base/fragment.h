#pragma once

#include "base/mapping.h"

namespace drover {

/// Gives each plain YAML scalar the type that kubectl would: `0644`, `yes` and `1e3` are no text.
void resolve_scalars(Value& value);

/// A map that belongs to another program, such as a part of a Kubernetes object. It is null if it
/// was not given, and has no plain scalars.
struct Fragment {
  Value value;

  [[nodiscard]] bool empty() const { return value.items.empty(); }
};
DROVER_CODEC(Fragment);

// For looking into such a document. `path` has dots between its keys, as in "metadata.name".

/// A null value if it is not there.
const Value& value_at(const Value& document, std::string_view path);

/// The same, with the maps on the way made if they are missing.
Value& make_at(Value& document, std::string_view path);

}  // namespace drover
