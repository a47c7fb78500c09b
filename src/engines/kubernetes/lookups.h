#pragma once

// Finding things in Kubernetes' objects. What is not there is a null value.

#include "base/fragment.h"

namespace drover::engines::kubernetes {

inline bool has(const Value& document, std::string_view path) {
  return value_at(document, path).kind != Value::Kind::null;
}

/// For the keys that have dots of their own, as labels do.
inline const std::string& entry_of(const Value& object, std::string_view map,
                                   std::string_view key) {
  static const std::string none;
  const Value* entry = value_at(object, map).find(key);
  return entry == nullptr ? none : entry->text;
}

inline const Value& item_with(const Value& list, std::string_view key, std::string_view text) {
  static const Value none;
  for (const Value& item : list.items) {
    if (value_at(item, key).text == text) return item;
  }
  return none;
}

/// The item of a list that has this `name`, or a null pointer.
inline const Value* named(const Value& list, std::string_view name) {
  const Value& item = item_with(list, "name", name);
  return item.kind == Value::Kind::null ? nullptr : &item;
}

inline const Value& condition_of(const Value& object, std::string_view type) {
  return item_with(value_at(object, "status.conditions"), "type", type);
}

}  // namespace drover::engines::kubernetes
