#include "engines/kubernetes/objects/literals.h"

#include <algorithm>

#include "base/fragment_lists.h"

namespace drover::engines::kubernetes {

Value map_of(std::initializer_list<Entry> entries) {
  Value map = Value::map();
  for (const Entry& entry : entries) map.add(entry.key, entry.literal.value);
  return map;
}

Value list_of(std::initializer_list<Literal> items) {
  Value list = Value::list();
  list.items.reserve(items.size());
  for (const Literal& item : items) list.items.push_back(item.value);
  return list;
}

void put(Value& document, std::string_view path, Literal literal) {
  Value& place = make_at(document, path);
  literal.value.key = place.key;
  place = std::move(literal.value);
}

void append(Value& document, std::string_view path, Literal literal) {
  drover::append(document, path, std::move(literal.value));
}

Value quantity_of(Milli amount) {
  return Value::of(formatted("{}m", amount.count));
}

Value quantity_of(Bytes size) {
  const std::int64_t unit = mebibytes(1).count;
  return Value::of(size.count % unit == 0 ? formatted("{}Mi", size.count / unit)
                                          : std::to_string(size.count));
}

std::int64_t whole_seconds(Duration duration) {
  return std::min<std::int64_t>(std::chrono::ceil<std::chrono::seconds>(duration).count(),
                                INT32_MAX);
}

}  // namespace drover::engines::kubernetes
