#pragma once

#include "base/fragment.h"

namespace drover {

/// Adds to the list at `path`, which is made if it is missing.
inline void append(Value& document, std::string_view path, Value item) {
  Value& list = make_at(document, path);
  list.kind = Value::Kind::list;
  item.key.clear();
  list.items.push_back(std::move(item));
}

}  // namespace drover
