#include "reference/schema_parts.h"

#include "model/config.h"

namespace drover::reference {
namespace {

template <class T>
RecordTree tree_of() {
  Value definitions = Value::map();
  std::string root = record_named_by(Codec<T>::schema(definitions));
  return {std::move(root), std::move(definitions)};
}

}  // namespace

const RecordTree& spec_records() {
  static const RecordTree tree = tree_of<WorkloadSpec>();
  return tree;
}

const RecordTree& config_records() {
  static const RecordTree tree = tree_of<Config>();
  return tree;
}

const Value& part_of(const Value& map, std::string_view key) {
  static const Value nothing;
  const Value* item = map.find(key);
  return item == nullptr ? nothing : *item;
}

const Value& fields_of(const Value& definitions, std::string_view record) {
  return part_of(part_of(definitions, record), "properties");
}

bool allows_null(const Value& schema) {
  const std::vector<Value>& choices = part_of(schema, "anyOf").items;
  return choices.size() == 2 && part_of(choices[1], "type").text == "null";
}

const Value& without_null(const Value& schema) {
  return allows_null(schema) ? without_null(part_of(schema, "anyOf").items[0]) : schema;
}

std::string record_named_by(const Value& schema) {
  const std::string& target = part_of(schema, "$ref").text;
  return target.substr(target.rfind('/') + 1);
}

InnerRecord record_within(const Value& schema) {
  for (const Value& choice : part_of(schema, "anyOf").items) {
    if (InnerRecord inner = record_within(choice); !inner.name.empty()) return inner;
  }
  for (const auto& [key, step] : {std::pair{"items", "[]"}, {"additionalProperties", ".NAME"}}) {
    if (const Value* item = schema.find(key)) {
      InnerRecord inner = record_within(*item);
      inner.steps.insert(0, step);
      return inner;
    }
  }
  return {record_named_by(schema)};
}

}  // namespace drover::reference
