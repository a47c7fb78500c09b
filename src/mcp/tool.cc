#include "mcp/tool.h"

#include <algorithm>

namespace drover::mcp {
namespace {

/// An argument may be left out, so its schema need not say that it may be null. Some clients'
/// models cannot be given a choice of schemas.
Value without_null(const Value& schema) {
  const Value& choices = value_at(schema, "anyOf");
  const bool is_nullable =
      choices.items.size() == 2 && value_at(choices.items[1], "type").text == "null";
  return is_nullable ? without_null(choices.items[0]) : schema;
}

Value input_schema(const Tool& tool) {
  Value definitions = Value::map();
  (void)tool.schema(definitions);
  Value properties = Value::map();
  for (const Value& member : value_at(definitions.items[0], "properties").items) {
    properties.add(member.key, without_null(member));
  }
  Value required = Value::list();
  for (const Argument& argument : tool.arguments) {
    properties.at(argument.name).set("description", Value::of(argument.description));
    if (argument.is_required) required.items.push_back(Value::of(argument.name));
  }
  Value whole = schema_of_type("object").add("properties", std::move(properties));
  if (!required.items.empty()) whole.add("required", std::move(required));
  return std::move(whole).add("additionalProperties", Value::boolean(false));
}

}  // namespace

Tool& Tool::takes(const std::vector<Argument>& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
  return *this;
}

Tool& Tool::of_workload() {
  return takes({{"workload", "An id, ID_INDEX for one run of an array or sweep, or a name", true}});
}

Tool& Tool::paged() {
  return takes({{"limit", "How many to list, at most: 20, or up to 100"},
                {"offset", "How many to skip: the nextOffset of the last reply"}});
}

Value Tool::definition() const {
  const bool only_reads = effect == Effect::reads;
  return Value::map()
      .add("name", Value::of(name))
      .add("title", Value::of(title))
      .add("description", Value::of(description))
      .add("inputSchema", input_schema(*this))
      .add("annotations", Value::map()
                              .add("title", Value::of(title))
                              .add("readOnlyHint", Value::boolean(only_reads))
                              .add("destructiveHint", Value::boolean(!only_reads))
                              .add("idempotentHint", Value::boolean(only_reads))
                              .add("openWorldHint", Value::boolean(effect == Effect::runs)));
}

Result<Value> Tool::call(const Value& given, const Connect& connect) const {
  for (const Argument& argument : arguments) {
    const Value& value = value_at(given, argument.name);
    if (argument.is_required && value.text.empty() && value.items.empty()) {
      return fail_field(argument.name, "it is required", std::string(argument.description));
    }
  }
  return fitted(TRY(run(given, connect)));
}

const std::vector<Tool>& all_tools() {
  static const std::vector<Tool> tools = [] {
    std::vector<Tool> all;
    for (const auto group : {state_tools, text_tools, change_tools, cost_tools}) {
      std::ranges::move(group(), std::back_inserter(all));
    }
    return all;
  }();
  return tools;
}

}  // namespace drover::mcp
