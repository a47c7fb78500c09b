#include "base/mapping.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace drover {
namespace {

std::string show(const Value& value) {
  switch (value.kind) {
    case Value::Kind::null: return "nothing";
    case Value::Kind::list: return "a list";
    case Value::Kind::map: return "a map";
    default: return quote(value.text);
  }
}

template <class T>
Result<> read_parsed(const Value& value, T& target, const Place& place,
                     Result<T> (*parse)(std::string_view), std::string_view what) {
  if (!value.is_scalar()) return place.expected(value, what);
  const Result<T> parsed = parse(value.text);
  if (!parsed) return place.blame(value, parsed.error());
  target = *parsed;
  return {};
}

/// `x-kind` tells the references and the editors' schema which text or number it is.
Value text_schema(std::string_view kind, std::string_view example) {
  Value examples = Value::list();
  examples.items.push_back(Value::of(example));
  return schema_of_type("string")
      .add("x-kind", Value::of(kind))
      .add("examples", std::move(examples));
}

bool is_optional(const detail::Member& member) {
  Value definitions;
  return member.schema(definitions).find("anyOf") != nullptr;
}

/// An optional member that is false says something: `preemptible: false` overrides a default.
bool is_empty(const detail::Member& member, const Value& value) {
  switch (value.kind) {
    case Value::Kind::boolean: return value.text == "false" && !is_optional(member);
    case Value::Kind::number: return false;
    default: return value.text.empty() && value.items.empty();
  }
}

Failure unknown_key(const detail::Record& record, const Value& item, const Place& place) {
  if (std::ranges::count(split(record.reserved, ' '), item.key) > 0 && !item.key.empty()) {
    return place.blame(item, {.code = ErrorCode::Unsupported,
                              .message = "this version of Drover does not have that feature",
                              .hint = "remove the field"});
  }
  std::vector<std::string> keys;
  keys.reserve(record.members.size());
  for (const auto& member : record.members) keys.push_back(member.key);
  const bool lacks_only_plural = std::ranges::count(keys, item.key + 's') > 0;
  for (const auto& member : record.members) {
    if (lacks_only_plural) break;
    Value definitions = Value::map();
    const Value schema = member.schema(definitions);
    if (schema.find("$ref") == nullptr ||
        definitions.items.back().at("properties").find(item.key) == nullptr)
      continue;
    return place.blame(item, {.message = "unknown field",
                              .hint = formatted("did you mean {}.{}?", member.key, item.key)});
  }
  return place.blame(item, {.message = "unknown field", .hint = suggest(item.key, keys)});
}

}  // namespace

std::string enumerator_to_name(const char* identifier) {
  std::string name = identifier;
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string Place::path() const {
  if (parent == nullptr) return {};
  const std::string above = parent->path();
  if (index != SIZE_MAX) return formatted("{}[{}]", above, index);
  const std::string name = printable(key.substr(0, 100));
  return above.empty() ? name : above + '.' + name;
}

Failure Place::blame(const Value& value, const Error& error) const {
  Failure failure = fail_field(path(), error.message, error.hint, error.code);
  failure.value().line = value.line;
  return failure;
}

Failure Place::expected(const Value& value, std::string_view what) const {
  return blame(value,
               {.message = formatted("found {}", show(value)), .hint = formatted("give {}", what)});
}

Value schema_of_type(std::string_view type) {
  return Value::map().add("type", Value::of(type));
}

Value Codec<bool>::write(const bool& source) {
  return Value::boolean(source);
}
Result<> Codec<bool>::read(const Value& value, bool& target, const Place& place) {
  const std::string word = to_lower(value.text);
  target = word == "true" || word == "yes" || word == "on";
  if (target || word == "false" || word == "no" || word == "off") return {};
  return place.expected(value, "true or false");
}
Value Codec<bool>::schema(Value& /*definitions*/) {
  return schema_of_type("boolean");
}

Value Codec<double>::write(const double& source) {
  return Value::number(formatted("{}", source));
}
Result<> Codec<double>::read(const Value& value, double& target, const Place& place) {
  const char* end = value.text.data() + value.text.size();
  const auto parsed = std::from_chars(value.text.data(), end, target);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return place.expected(value, "a number");
  return {};
}
Value Codec<double>::schema(Value& /*definitions*/) {
  return schema_of_type("number");
}

Value Codec<std::string>::write(const std::string& source) {
  return Value::of(source);
}
Result<> Codec<std::string>::read(const Value& value, std::string& target, const Place& place) {
  if (!value.is_scalar()) return place.expected(value, "text, in quotes if it has : { or [");
  target = value.text;
  return {};
}
Value Codec<std::string>::schema(Value& /*definitions*/) {
  return schema_of_type("string");
}

Value Codec<Duration>::write(const Duration& source) {
  return Value::of(format_duration(source));
}
Result<> Codec<Duration>::read(const Value& value, Duration& target, const Place& place) {
  return read_parsed(value, target, place, parse_duration, "a duration, such as 1h30m");
}
Value Codec<Duration>::schema(Value& /*definitions*/) {
  return text_schema("duration", "1h30m");
}

Value Codec<TimePoint>::write(const TimePoint& source) {
  return Value::of(format_time(source));
}
Result<> Codec<TimePoint>::read(const Value& value, TimePoint& target, const Place& place) {
  return read_parsed(value, target, place, parse_time, "a time, such as 2026-03-01T09:30:00Z");
}
Value Codec<TimePoint>::schema(Value& /*definitions*/) {
  return text_schema("time", "2026-03-01T09:30:00.000Z").add("format", Value::of("date-time"));
}

Value Codec<Milli>::write(const Milli& source) {
  return Value::number(format_milli(source));
}
Result<> Codec<Milli>::read(const Value& value, Milli& target, const Place& place) {
  return read_parsed(value, target, place, parse_milli, "a number");
}
Value Codec<Milli>::schema(Value& /*definitions*/) {
  return schema_of_type("number").add("x-kind", Value::of("amount"));
}

Value Codec<Bytes>::write(const Bytes& source) {
  return Value::of(format_bytes(source));
}
Result<> Codec<Bytes>::read(const Value& value, Bytes& target, const Place& place) {
  return read_parsed(value, target, place, parse_bytes, "a size, such as 16Gi");
}
Value Codec<Bytes>::schema(Value& /*definitions*/) {
  return text_schema("size", "16Gi");
}

Value Codec<Value>::write(const Value& source) {
  return source;
}
Result<> Codec<Value>::read(const Value& value, Value& target, const Place& /*place*/) {
  target = value;
  return {};
}
Value Codec<Value>::schema(Value& /*definitions*/) {
  return Value::map();
}

namespace detail {

std::string member_to_key(const char* identifier) {
  std::string key;
  bool new_word = false;
  for (const char c : std::string_view(identifier)) {
    if (c != '_') key += new_word && c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
    new_word = c == '_';
  }
  return key;
}

Result<std::int64_t> read_integer(const Value& value, const Place& place, std::int64_t least,
                                  std::int64_t most) {
  const auto number = parse_integer(value.text);
  if (!number) return place.expected(value, "a whole number");
  if (*number < least || *number > most) {
    return place.expected(value, formatted("a whole number from {} to {}", least, most));
  }
  return *number;
}

Result<std::size_t> read_choice(const Value& value, const Place& place,
                                const std::vector<std::string>& names) {
  auto name = std::ranges::find(names, value.text);
  if (name == names.end()) name = std::ranges::find(names, to_lower(value.text), to_lower);
  if (name != names.end()) return static_cast<std::size_t>(name - names.begin());
  return place.blame(value, {.message = formatted("{} is not one of the choices", show(value)),
                             .hint = suggest(value.text, names)});
}

Value choice_schema(const std::vector<std::string>& names) {
  return schema_of_type("string").add("enum", to_value(names));
}

Value nullable_schema(Value schema) {
  Value choices = Value::list();
  choices.items = {std::move(schema), schema_of_type("null")};
  return Value::map().add("anyOf", std::move(choices));
}

Value Record::write(const void* record) const {
  Value map = Value::map();
  map.items.reserve(members.size());
  for (const Member& member : members) {
    Value item = member.write(record);
    if (!sparse || !is_empty(member, item)) map.add(member.key, std::move(item));
  }
  return map;
}

Result<> Record::read(const Value& value, void* record, const Place& place) const {
  if (value.kind != Value::Kind::map) {
    return place.expected(value, formatted("a map of fields, such as {}: ...", members[0].key));
  }
  for (const Value& item : value.items) {
    const auto member = std::ranges::find(members, item.key, &Member::key);
    if (member == members.end()) {
      if (place.unknown_keys == UnknownKeys::ignore) continue;
      return unknown_key(*this, item, place.under(item.key));
    }
    if (item.kind != Value::Kind::null) TRY(member->read(item, record, place.under(item.key)));
  }
  return {};
}

Value Record::schema(Value& definitions) const {
  if (definitions.find(name) == nullptr) {
    definitions.set(name, Value::map());  // So that a record may contain its like.
    Value properties = Value::map();
    Value keys = Value::list();
    for (const Member& member : members) {
      properties.add(member.key, member.schema(definitions));
      keys.items.push_back(Value::of(member.key));
    }
    Value whole = schema_of_type("object").add("properties", std::move(properties));
    if (!sparse) whole.add("required", std::move(keys));
    definitions.set(name, std::move(whole));
  }
  return Value::map().add("$ref", Value::of(formatted("#/components/schemas/{}", name)));
}

}  // namespace detail
}  // namespace drover
