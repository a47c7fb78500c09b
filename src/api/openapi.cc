#include "api/access.h"
#include "api/refusals.h"
#include "base/text.h"
#include "base/version.h"
#include "reference/descriptions.h"
#include "reference/markdown.h"

namespace drover::api {
namespace {

/// What a few routes answer besides their usual reply and the errors.
struct OtherReply {
  std::string_view route;
  int status = 0;
  std::string_view description;
  Content content;
};
constexpr OtherReply other_replies[] = {
    {"returnFromProvider", 303, "Sent on to the flow's return path", {"text/plain"}},
    {"returnFromProvider", 400, "The sign-in failed, as the page says", {"text/plain"}},
    {"usePass", 101, "The target is a WebSocket", {}}};

Value content_of(const Content& content, Value& definitions) {
  if (content.type == "*/*") return Value::map().add(content.type, Value::map());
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

Value response_of(std::string_view description, const Content& content, Value& definitions) {
  Value response = Value::map().add("description", Value::of(description));
  if (!content.type.empty()) response.add("content", content_of(content, definitions));
  return response;
}

/// One for each error's code.
Value refusal_responses(Value& definitions) {
  Value responses = Value::map();
  for (const std::string& code : names_of<ErrorCode>()) {
    const RefusalKind kind = refusal_kind_of(*parse_enum<ErrorCode>(code));
    responses.add(code, response_of(kind.meaning, json_of<ErrorReport>, definitions)
                            .add("x-status", Value::integer(kind.status)));
  }
  return responses;
}

Value responses_of(const Route& route, const Value& refusals, Value& definitions) {
  Value responses = Value::map().add(std::to_string(route.status),
                                     response_of("Done", route.response, definitions));
  for (const Value& refusal : refusals.items) {
    if (refusal.key == name_of(ErrorCode::WrongMethod)) continue;  // It comes from no route.
    responses.add(refusal.find("x-status")->text,
                  Value::map().add("$ref", Value::of("#/components/responses/" + refusal.key)));
  }
  for (const OtherReply& other : other_replies) {
    if (other.route != route.name) continue;
    responses.set(std::to_string(other.status),
                  response_of(other.description, other.content, definitions));
  }
  return responses;
}

/// Its last line is the rule of its permission.
std::string description_of(const Route& route) {
  const auto& described = reference::descriptions();
  const std::string details = described ? described->details_of(route.name) : "";
  if (details.empty()) return std::string(describe(route.permission));
  return formatted("{}.\n\n{}", reference::without_links(details), describe(route.permission));
}

Value operation_of(const Route& route, const Value& refusals, Value& definitions) {
  Value operation = Value::map()
                        .add("operationId", Value::of(route.name))
                        .add("summary", Value::of(route.summary))
                        .add("description", Value::of(description_of(route)))
                        .add("x-permission", Value::of(name_of(route.permission)))
                        .add("parameters", parameters_of(route));
  if (route.permission == Permission::anyone) operation.add("security", Value::list());
  if (!route.request.type.empty()) {
    operation.add("requestBody",
                  Value::map().add("content", content_of(route.request, definitions)));
  }
  operation.add("responses", responses_of(route, refusals, definitions));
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
  Value refusals = refusal_responses(definitions);
  for (const Route& route : routes) {
    paths.at(route.path).set(to_lower(route.method), operation_of(route, refusals, definitions));
  }
  require_nothing_of_requests(routes, definitions);
  if (const auto& described = reference::descriptions()) described->add_to(definitions);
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
                             .add("responses", std::move(refusals))
                             .add("securitySchemes", Value::map().add("token", bearer)));
}

}  // namespace drover::api
