#include "formats/manifest/places.h"

#include <algorithm>

#include "base/fragment.h"
#include "base/text.h"

namespace drover::formats::manifest {
namespace {

/// The item that `field` begins with, which is then taken off it. A key may have dots of its own.
const Value* step_into(const Value& value, std::string_view& field) {
  if (field.starts_with('.')) field.remove_prefix(1);
  if (value.kind == Value::Kind::list) {
    const auto end = field.find(']');
    if (!field.starts_with('[') || end == std::string_view::npos) return nullptr;
    const auto index = parse_integer(field.substr(1, end - 1));
    if (!index || *index < 0 || *index >= std::ssize(value.items)) return nullptr;
    field.remove_prefix(end + 1);
    return &value.items[static_cast<std::size_t>(*index)];
  }
  const Value* longest = nullptr;
  for (const Value& item : value.items) {
    if (item.key.empty() || !field.starts_with(item.key)) continue;
    const std::string_view rest = field.substr(item.key.size());
    if (!rest.empty() && rest[0] != '.' && rest[0] != '[') continue;
    if (longest == nullptr || item.key.size() > longest->key.size()) longest = &item;
  }
  if (longest != nullptr) field.remove_prefix(longest->key.size());
  return longest;
}

int first_place_in(const Value& value) {
  int place = value.line;
  for (auto item = value.items.begin(); place == 0 && item != value.items.end(); ++item) {
    place = first_place_in(*item);
  }
  return place;
}

/// That of the field, or of the nearest part around it that has one.
int place_of(const Value& spec, std::string_view field) {
  int place = 0;
  const Value* value = &spec;
  while (const Value* next = step_into(*value, field)) {
    value = next;
    if (value->line != 0) place = value->line;
  }
  return place == 0 && value != &spec && field.empty() ? first_place_in(*value) : place;
}

}  // namespace

void Places::number(Value& document) {
  number(document, 0, "");
}

void Places::number(Value& value, int parent, std::string step) {
  entries_.push_back({parent, value.line, std::move(step)});
  value.line = static_cast<int>(entries_.size()) - 1;
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    Value& item = value.items[i];
    number(item, value.line,
           value.kind == Value::Kind::list ? formatted("[{}]", i)
                                           : '.' + printable(item.key.substr(0, 100)));
  }
}

Error Places::resolve(Error error) const {
  std::string path;
  for (int place = error.line; place != 0;) {
    const Entry& entry = entries_.at(static_cast<std::size_t>(place));
    path.insert(0, entry.step);
    place = entry.parent;
  }
  if (path.starts_with('.')) path.erase(0, 1);
  Error named = fail_field(path, error.message, std::move(error.hint), error.code).value();
  named.line = entries_.at(static_cast<std::size_t>(error.line)).line;
  return named;
}

Error Places::trace(const Value& spec, Error error) const {
  error.line = place_of(spec, error.field);
  // What is said of the whole workload may have been given for each role.
  for (const Value& role : value_at(spec, "distributed.roles").items) {
    if (error.line == 0) error.line = place_of(role, error.field);
  }
  if (error.line == 0) return error;
  if (error.message.starts_with(error.field + ": ")) error.message.erase(0, error.field.size() + 2);
  return resolve(std::move(error));
}

}  // namespace drover::formats::manifest
