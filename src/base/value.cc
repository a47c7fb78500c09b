#include "base/value.h"

#include <unordered_map>

#include "base/text.h"

namespace drover {

Value Value::of(std::string_view text) {
  return {.kind = Kind::text, .text = std::string(text)};
}
Value Value::number(std::string digits) {
  return {.kind = Kind::number, .text = std::move(digits)};
}
Value Value::integer(std::int64_t number) {
  return Value::number(std::to_string(number));
}
Value Value::boolean(bool truth) {
  return {.kind = Kind::boolean, .text = truth ? "true" : "false"};
}
Value Value::list() {
  return {.kind = Kind::list};
}
Value Value::map() {
  return {.kind = Kind::map};
}

const Value* Value::find(std::string_view name) const {
  if (kind != Kind::map) return nullptr;
  for (const Value& item : items) {
    if (item.key == name) return &item;
  }
  return nullptr;
}

Value& Value::at(std::string_view name) {
  if (kind != Kind::map) {
    kind = Kind::map;
    text.clear();
    items.clear();
  }
  for (Value& item : items) {
    if (item.key == name) return item;
  }
  return add(name, {}).items.back();
}

Value& Value::add(std::string_view name, Value item) & {
  item.key = name;
  items.push_back(std::move(item));
  return *this;
}

Value&& Value::add(std::string_view name, Value item) && {
  return std::move(add(name, std::move(item)));
}

void Value::set(std::string_view name, Value item) {
  item.key = name;
  at(name) = std::move(item);
}

void Value::erase(std::string_view name) {
  std::erase_if(items, [&](const Value& item) { return item.key == name; });
}

void merge_patch(Value& target, const Value& patch) {
  if (patch.kind != Value::Kind::map || target.kind != Value::Kind::map) {
    std::string key = std::move(target.key);
    target = patch.kind == Value::Kind::map ? Value::map() : patch;
    target.key = std::move(key);
    if (patch.kind != Value::Kind::map) return;
  }
  std::unordered_map<std::string, std::size_t> positions;
  for (std::size_t i = 0; i < target.items.size(); ++i) positions[target.items[i].key] = i;
  for (const Value& item : patch.items) {
    const auto [entry, is_new] = positions.try_emplace(item.key, target.items.size());
    if (is_new) target.add(item.key, {});
    merge_patch(target.items[entry->second], item);
  }
  std::erase_if(target.items, [](const Value& item) { return item.kind == Value::Kind::null; });
}

int line_of(const Value& document, std::string_view field) {
  const Value* value = &document;
  int line = 0;
  for (const std::string_view step : split(field, '.')) {
    const auto bracket = step.find('[');
    value = value->find(step.substr(0, bracket));
    if (value == nullptr) break;
    line = value->line;
    if (bracket == std::string_view::npos) continue;
    const auto index = parse_integer(step.substr(bracket + 1, step.size() - bracket - 2));
    if (!index || static_cast<std::size_t>(*index) >= value->items.size()) break;
    value = &value->items[static_cast<std::size_t>(*index)];
    line = value->line;
  }
  return line;
}

}  // namespace drover
