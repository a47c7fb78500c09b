#include "oidc/encoding.h"

#include <charconv>

namespace drover::oidc {

std::string text_at(const Value& map, std::string_view key) {
  const Value* item = map.find(key);
  return item != nullptr && item->kind == Value::Kind::text ? item->text : "";
}

std::optional<double> number_at(const Value& map, std::string_view key) {
  const Value* item = map.find(key);
  if (item == nullptr || item->kind != Value::Kind::number) return std::nullopt;
  double number = 0;
  const char* begin = item->text.data();
  if (std::from_chars(begin, begin + item->text.size(), number).ec != std::errc{}) {
    return std::nullopt;
  }
  return number;
}

std::vector<std::string> texts_of(const Value* value) {
  if (value == nullptr || value->kind == Value::Kind::map) return {};
  if (value->kind == Value::Kind::text) return {value->text};
  std::vector<std::string> texts;
  for (const Value& item : value->items) {
    if (item.kind == Value::Kind::text) texts.push_back(item.text);
  }
  return texts;
}

}  // namespace drover::oidc
