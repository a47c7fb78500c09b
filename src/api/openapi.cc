#include "api/access.h"
#include "base/text.h"
#include "base/version.h"

namespace drover::api {
namespace {

Value content_of(const Content& content, Value& definitions) {
  Value schema = content.schema == nullptr ? schema_of_type("string") : content.schema(definitions);
  return Value::map().add(content.type, Value::map().add("schema", std::move(schema)));
}

Value parameter_of(const Parameter& parameter, std::string_view place) {
  return Value::map()
      .add("name", Value::of(parameter.name))
      .add("in", Value::of(place))
      .add("required", Value::boolean(place == "path"))
      .add("description", Value::of(parameter.description))
      .add("schema", schema_of_type(parameter.type));
}

Value parameters_of(const Route& route) {
  Value list = Value::list();
  for (const std::string_view name : route.placeholders()) {
    const std::string meaning = route.names_workload() ? "An id, ID_INDEX for one run, or a name"
                                                       : formatted("The {}", name);
    list.items.push_back(parameter_of({name, "string", meaning}, "path"));
  }
  for (const Parameter& parameter : route.parameters) {
    list.items.push_back(parameter_of(parameter, "query"));
  }
  if (route.is_replayable()) {
    list.items.push_back(parameter_of(
        {"Idempotency-Key", "string", "A repeat with the same key changes nothing"}, "header"));
  }
  return list;
}

Value operation_of(const Route& route, Value& definitions) {
  const auto response = [&](std::string_view description, const Content& content) {
    Value value = Value::map().add("description", Value::of(description));
    if (!content.type.empty()) value.add("content", content_of(content, definitions));
    return value;
  };
  Value operation = Value::map()
                        .add("operationId", Value::of(route.name))
                        .add("summary", Value::of(route.summary))
                        .add("description", Value::of(describe(route.permission)))
                        .add("x-permission", Value::of(name_of(route.permission)))
                        .add("parameters", parameters_of(route));
  if (route.permission == Permission::anyone) operation.add("security", Value::list());
  if (!route.request.type.empty()) {
    operation.add("requestBody",
                  Value::map().add("content", content_of(route.request, definitions)));
  }
  operation.add("responses",
                Value::map()
                    .add(std::to_string(route.status), response("Done", route.response))
                    .add("default", response("Refused", json_of<ErrorReport>)));
  return operation;
}

/// A record is written with all its keys, but may be sent with any of them.
void require_nothing_of_requests(const std::vector<Route>& routes, Value& definitions) {
  Value sent = Value::map();
  for (const Route& route : routes) {
    if (route.request.schema != nullptr) route.request.schema(sent);
  }
  for (const Value& record : sent.items) definitions.at(record.key).erase("required");
}

}  // namespace

Value openapi_document(const std::vector<Route>& routes) {
  Value paths = Value::map();
  Value definitions = Value::map();
  for (const Route& route : routes) {
    paths.at(route.path).set(to_lower(route.method), operation_of(route, definitions));
  }
  require_nothing_of_requests(routes, definitions);
  Value security = Value::list();
  security.items.push_back(Value::map().add("token", Value::list()));
  const Value bearer = schema_of_type("http").add("scheme", Value::of("bearer"));
  return Value::map()
      .add("openapi", Value::of("3.1.0"))
      .add("info",
           Value::map().add("title", Value::of("Drover")).add("version", Value::of(version())))
      .add("security", std::move(security))
      .add("paths", std::move(paths))
      .add("components", Value::map()
                             .add("schemas", std::move(definitions))
                             .add("securitySchemes", Value::map().add("token", bearer)));
}

}  // namespace drover::api
