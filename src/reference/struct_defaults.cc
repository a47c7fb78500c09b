#include "reference/struct_defaults.h"

#include "model/config.h"
#include "reference/schema_parts.h"

namespace drover::reference {
namespace {

/// A document that has one of each record, and gives no value. Null where no record belongs.
Value skeleton_of(const Value& field, const Value& definitions) {
  const Value& schema = without_null(field);
  if (const Value* items = schema.find("items")) {
    Value list = Value::list();
    list.items.push_back(skeleton_of(*items, definitions));
    return list.items[0].kind == Value::Kind::null ? Value{} : list;
  }
  const std::string record = record_named_by(schema);
  if (record.empty()) return {};
  Value map = Value::map();
  for (const Value& inner : fields_of(definitions, record).items) {
    map.add(inner.key, skeleton_of(inner, definitions));
  }
  return map;
}

void gather_defaults(const std::string& record, const Value& written, const Value& definitions,
                     Value& defaults) {
  for (const Value& field : fields_of(definitions, record).items) {
    const Value& value = part_of(written, field.key);
    if (const InnerRecord inner = record_within(field); !inner.name.empty()) {
      const bool is_listed = value.kind == Value::Kind::list && !value.items.empty();
      gather_defaults(inner.name, is_listed ? value.items[0] : value, definitions, defaults);
    } else if (!value.text.empty() || !value.items.empty()) {
      defaults.at(record).set(field.key, value);
    } else if (part_of(field, "type").text == "boolean") {  // A sparse record leaves it out.
      defaults.at(record).set(field.key, Value::boolean(false));
    }
  }
}

template <class T>
Result<> add_defaults_of(const RecordTree& tree, Value& defaults) {
  const Value root = Value::map().add("$ref", Value::of(tree.root));
  const T bare = TRY(from_value<T>(skeleton_of(root, tree.definitions)));
  gather_defaults(tree.root, to_value(bare), tree.definitions, defaults);
  return {};
}

}  // namespace

Result<Value> struct_defaults() {
  Value defaults = Value::map();
  TRY(add_defaults_of<WorkloadSpec>(spec_records(), defaults));
  TRY(add_defaults_of<Config>(config_records(), defaults));
  return defaults;
}

}  // namespace drover::reference
