#include "formats/manifest/fields.h"

#include <algorithm>

#include "base/kubernetes_quantity.h"
#include "base/text.h"

namespace drover::formats::manifest {
namespace {

/// It repeats no text, which might be a secret.
Failure expected(const Value& value, std::string_view what) {
  std::string_view found = is_given(value) ? "text" : "nothing";
  if (value.kind == Value::Kind::list) found = "a list";
  if (value.kind == Value::Kind::map) found = "a map";
  return refuse(value, formatted("found {}", found), formatted("give {}", what));
}

Result<> make_text(Value& value) {
  TRY(expect_text(value));
  value.kind = Value::Kind::text;
  return {};
}

std::vector<std::string> list_of(std::string_view words) {
  const auto pieces = split(words, ' ');
  return {pieces.begin(), pieces.end()};
}

}  // namespace

Failure refuse(const Value& at, std::string message, std::string hint, ErrorCode code) {
  return fail(
      {.code = code, .message = std::move(message), .hint = std::move(hint), .line = at.line});
}

Value placed(const Value& source, Value made) {
  made.line = source.line;
  return made;
}

Value text_at(const Value& source, std::string_view text) {
  return placed(source, Value::of(text));
}

void put(Value& document, std::string_view path, Value value) {
  if (is_empty(value)) return;
  Value& target = make_at(document, path);
  value.key = std::move(target.key);
  target = std::move(value);
}

Result<> expect_map(const Value& value) {
  if (!is_given(value) || value.kind == Value::Kind::map) return {};
  return expected(value, "a map, such as {a: b}");
}

Result<> expect_text(const Value& value) {
  if (!is_given(value) || value.is_scalar()) return {};
  return expected(value, "text, in quotes if it has : { or [");
}

Value take(Value& map, std::string_view key) {
  const auto item = std::ranges::find(map.items, key, &Value::key);
  if (map.kind != Value::Kind::map || item == map.items.end()) return placed(map, {});
  Value taken = std::move(*item);
  map.items.erase(item);
  if (!is_given(taken)) taken.text.clear();
  return taken;
}

Result<Value> take_map(Value& map, std::string_view key) {
  Value taken = take(map, key);
  TRY(expect_map(taken));
  return taken;
}

Result<Value> take_maps(Value& map, std::string_view key) {
  Value list = take(map, key);
  if (is_given(list) && list.kind != Value::Kind::list) {
    return expected(list, "a list, each of whose entries begins with -");
  }
  for (const Value& item : list.items) {
    if (item.kind != Value::Kind::map) return expected(item, "a map, such as {name: a}");
  }
  return list;
}

Result<Value> take_text(Value& map, std::string_view key) {
  Value taken = take(map, key);
  if (is_given(taken)) TRY(make_text(taken));
  return taken;
}

Result<Value> take_texts(Value& map, std::string_view key) {
  Value list = take(map, key);
  if (is_given(list) && list.kind != Value::Kind::list) {
    return expected(list, "a list, such as [a, b]");
  }
  for (Value& item : list.items) TRY(make_text(item));
  return list;
}

Result<Value> take_text_map(Value& map, std::string_view key) {
  Value taken = TRY(take_map(map, key));
  for (Value& item : taken.items) {
    if (!is_given(item)) item.text.clear();
    TRY(make_text(item));
  }
  return taken;
}

Result<Value> take_required_text(Value& map, std::string_view key) {
  Value taken = TRY(take_text(map, key));
  if (is_empty(taken)) return refuse(map, formatted("it has no {}", key), "give one");
  return taken;
}

Value Number::value() const {
  return placed(source, count ? Value::integer(*count) : Value());
}

Value Number::as_seconds() const {
  return placed(source, count ? Value::of(formatted("{}s", *count)) : Value());
}

Result<Number> number_in(const Value& value, std::int64_t least, std::int64_t most) {
  if (!is_given(value)) return Number{.source = value};
  if (!value.is_scalar()) return expected(value, "a whole number");
  const auto count = parse_integer(value.text);
  if (count && *count >= least && *count <= most) return Number{count, value};
  return refuse(value, "found " + quote(value.text),
                formatted("give a whole number from {} to {}", least, most));
}

Result<Number> take_number(Value& map, std::string_view key, std::int64_t least,
                           std::int64_t most) {
  return number_in(take(map, key), least, most);
}

Result<std::int64_t> quantity_in(const Value& value, std::int64_t scale) {
  // Low enough that those of all a pod's containers can be added up.
  constexpr std::int64_t largest = 1LL << 54;
  if (!is_given(value)) return 0;
  TRY(expect_text(value));
  const auto amount = parse_kubernetes_quantity(value.text, scale);
  if (amount && *amount <= largest) return *amount;
  return refuse(value, quote(value.text) + (amount ? " is too large" : " is not a quantity"),
                "write it as 2, 500m, 16Gi (binary) or 16G (decimal)");
}

Result<Value> take_flag(Value& map, std::string_view key) {
  Value taken = take(map, key);
  if (!is_given(taken)) return taken;
  const Result<bool> truth = from_value<bool>(taken);
  if (!truth) return expected(taken, "true or false");
  return placed(taken, Value::boolean(*truth));
}

Result<Value> take_choice(Value& map, std::string_view key, std::string_view words) {
  Value taken = TRY(take_text(map, key));
  if (is_empty(taken) || is_among(taken.text, words)) return taken;
  return refuse(taken, "found " + quote(taken.text), suggest(taken.text, list_of(words)));
}

void drop_default(Value& map, std::string_view key, std::string_view usual) {
  const Value* value = map.find(key);
  if (value != nullptr && value->text == usual) map.erase(key);
}

std::optional<std::string> nearest_among(std::string_view word, std::string_view words) {
  return nearest(word, list_of(words));
}

}  // namespace drover::formats::manifest
