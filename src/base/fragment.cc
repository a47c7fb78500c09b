#include "base/fragment.h"

#include <charconv>
#include <cmath>

#include "base/text.h"

namespace drover {
namespace {

std::optional<std::int64_t> integer_in(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  int base = text.size() > 1 && text[0] == '0' ? 8 : 10;
  for (const auto& [prefix, its_base] : {std::pair{"0x", 16}, {"0o", 8}, {"0b", 2}}) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(2);
    base = its_base;
    break;
  }
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc() || end != text.end() || number < 0) return std::nullopt;
  return is_negative ? -number : number;
}

std::optional<double> fraction_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

void resolve_scalar(Value& value) {
  const auto become = [&](Value::Kind kind, std::string text) {
    value.kind = kind;
    value.text = std::move(text);
  };
  value.kind = Value::Kind::text;
  if (value.text.empty() || value.text.find(' ') != std::string::npos) return;
  if (is_among(value.text, "true True TRUE yes Yes YES y Y on On ON")) {
    become(Value::Kind::boolean, "true");
  } else if (is_among(value.text, "false False FALSE no No NO n N off Off OFF")) {
    become(Value::Kind::boolean, "false");
  } else if (const auto integer = integer_in(value.text)) {
    become(Value::Kind::number, std::to_string(*integer));
  } else if (const auto fraction = fraction_in(value.text)) {
    become(Value::Kind::number, formatted("{}", *fraction));
  }
}

}  // namespace

void resolve_scalars(Value& value) {
  if (value.kind == Value::Kind::plain) resolve_scalar(value);
  for (Value& item : value.items) resolve_scalars(item);
}

Value Codec<Fragment>::write(const Fragment& source) {
  return source.value;
}

Result<> Codec<Fragment>::read(const Value& value, Fragment& target, const Place& place) {
  if (value.kind != Value::Kind::map) return place.expected(value, "a map, such as {a: b}");
  target.value = value;
  resolve_scalars(target.value);
  return {};
}

Value Codec<Fragment>::schema(Value& /*definitions*/) {
  return detail::nullable_schema(schema_of_type("object"));
}

const Value& value_at(const Value& document, std::string_view path) {
  static const Value nothing;
  const Value* value = &document;
  for (const std::string_view key : split(path, '.')) {
    value = value->find(key);
    if (value == nullptr) return nothing;
  }
  return *value;
}

Value& make_at(Value& document, std::string_view path) {
  Value* value = &document;
  for (const std::string_view key : split(path, '.')) value = &value->at(key);
  return *value;
}

}  // namespace drover
