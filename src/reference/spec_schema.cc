// A codec's own schema says what it writes. It reads more than that, which is added here.

#include "reference/spec_schema.h"

#include <cctype>

#include "base/mapping.h"
#include "base/text.h"
#include "reference/descriptions.h"
#include "reference/schema_parts.h"

namespace drover::reference {
namespace {

constexpr std::string_view decimal_pattern = R"(([0-9]+(\.[0-9]*)?|\.[0-9]+))";
constexpr std::string_view time_pattern =
    "[0-9]{4}-[0-9]{2}-[0-9]{2}"
    R"(([Tt ][0-9]{2}:[0-9]{2}(:[0-9]{2})?(\.[0-9.]+)?([Zz]|[+-][0-9]{2}:[0-9]{2}))?)";

Value of_types(const std::vector<std::string>& types) {
  return Value::map().add("type", to_value(types));
}

Value any_scalar() {
  return of_types({"string", "number", "boolean"});
}

Value list_of(Value items) {
  return schema_of_type("array").add("items", std::move(items));
}

Value any_of(std::vector<Value> choices) {
  Value list = Value::list();
  list.items = std::move(choices);
  return Value::map().add("anyOf", std::move(list));
}

/// Those types, where text must match as a whole.
Value matching(const std::vector<std::string>& types, std::string_view pattern) {
  return of_types(types).add("pattern", Value::of(formatted("^({})$", pattern)));
}

std::string padded(std::string_view pattern) {
  return formatted(R"(\s*{}\s*)", pattern);
}

/// JSON Schema's patterns take no flags.
std::string in_any_case(std::string_view pattern) {
  std::string both;
  for (const unsigned char c : pattern) {
    if (std::isalpha(c) == 0) {
      both += static_cast<char>(c);
    } else {
      both += {'[', static_cast<char>(std::tolower(c)), static_cast<char>(std::toupper(c)), ']'};
    }
  }
  return both;
}

/// Nothing for a kind that is read as it is written.
std::optional<Value> spellings_of_kind(std::string_view kind) {
  if (kind == "duration") {
    return matching({"string"}, padded(formatted("({}(d|h|ms|m|s) *)+", decimal_pattern)));
  }
  if (kind == "size") {
    return matching({"string"}, padded(formatted(R"({}\s*([PTGMK]i?|k|B)B?)", decimal_pattern)));
  }
  if (kind == "amount") {
    return matching({"number", "string"}, padded(formatted("{}m?", decimal_pattern)))
        .add("minimum", Value::integer(0));
  }
  if (kind == "time") return matching({"string"}, padded(time_pattern));
  if (kind == "indexes") {
    const Value ranges = of_types({"string", "integer"});
    return any_of({ranges, list_of(ranges)});
  }
  return std::nullopt;
}

Value spellings_of_scalar(const Value& schema) {
  if (auto spellings = spellings_of_kind(part_of(schema, "x-kind").text)) {
    if (const Value* examples = schema.find("examples")) spellings->add("examples", *examples);
    return std::move(*spellings);
  }
  if (const Value* choices = schema.find("enum")) {
    std::vector<std::string> names;
    names.reserve(choices->items.size());
    for (const Value& choice : choices->items) names.push_back(choice.text);
    return any_of({schema, matching({"string"}, in_any_case(join(names, "|")))});
  }
  const std::string& type = part_of(schema, "type").text;
  if (type == "string") return any_scalar();
  if (type == "integer") return matching({type, "string"}, "-?[0-9]+");
  if (type == "boolean") return matching({type, "string"}, in_any_case("true|false|yes|no|on|off"));
  if (type == "number") {
    return matching({type, "string"}, formatted("-?({}([eE][+-]?[0-9]+)?|{})", decimal_pattern,
                                                in_any_case("inf|infinity|nan")));
  }
  return schema;
}

Value spellings_of(const Value& field) {
  const Value& schema = without_null(field);
  if (const std::string record = record_named_by(schema); !record.empty()) {
    return Value::map().add("$ref", Value::of("#/definitions/" + record));
  }
  if (const Value* choices = schema.find("anyOf")) {
    std::vector<Value> all;
    all.reserve(choices->items.size());
    for (const Value& choice : choices->items) all.push_back(spellings_of(choice));
    return any_of(std::move(all));
  }
  if (const Value* items = schema.find("items")) return list_of(spellings_of(*items));
  if (const Value* items = schema.find("additionalProperties")) {
    Value item = spellings_of(*items);
    if (part_of(schema, "x-kind").text == "parameters") {
      item = any_of({std::move(item), any_scalar(), list_of(any_scalar())});
    }
    return schema_of_type("object").add("additionalProperties", std::move(item));
  }
  return spellings_of_scalar(schema);
}

/// A field that is null keeps its default. Editors explain one type better than a choice of two.
Value or_null(Value schema) {
  if (schema.find("anyOf") != nullptr) {
    schema.at("anyOf").items.push_back(schema_of_type("null"));
    return schema;
  }
  if (schema.find("type") == nullptr) return any_of({std::move(schema), schema_of_type("null")});
  if (const Value type = schema.at("type"); type.is_scalar()) {
    schema.set("type", to_value(std::vector{type.text}));
  }
  schema.at("type").items.push_back(Value::of("null"));
  return schema;
}

Value closed_record(const Value& record, const Descriptions& described) {
  Value properties = Value::map();
  for (const Value& field : part_of(record, "properties").items) {
    Value schema = or_null(spellings_of(field));
    if (const auto description = described.of(record.key, field.key)) {
      schema.add("description", Value::of(description->plain()));
    }
    const Value& held = described.default_of(record.key, field.key);
    if (held.kind != Value::Kind::null) schema.add("default", held);
    properties.add(field.key, std::move(schema));
  }
  return schema_of_type("object")
      .add("properties", std::move(properties))
      .add("additionalProperties", Value::boolean(false));
}

}  // namespace

Result<Value> spec_schema() {
  const Result<Descriptions>& described = descriptions();
  if (!described) return fail(described.error());
  Value document = Value::map()
                       .add("$schema", Value::of("http://json-schema.org/draft-07/schema#"))
                       .add("title", Value::of("A Drover workload"));
  Value definitions = Value::map();
  for (const Value& record : spec_records().definitions.items) {
    const Value schema = closed_record(record, *described);
    if (record.key == spec_records().root) {
      merge_patch(document, schema);
    } else {
      definitions.add(record.key, schema);
    }
  }
  document.add("definitions", std::move(definitions));
  return document;
}

}  // namespace drover::reference
