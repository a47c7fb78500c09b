#include "mcp/message.h"

#include "base/fragment.h"
#include "model/limits.h"

namespace drover::mcp {
namespace {

Value envelope_for(const Value& id) {
  Value envelope = Value::map().add("jsonrpc", Value::of("2.0"));
  // MCP leaves out an id that could not be read, where JSON-RPC has null.
  if (id.kind != Value::Kind::null) envelope.add("id", id);
  return envelope;
}

}  // namespace

tl::expected<Message, Answer> read_message(std::string_view text) {
  using Kind = Value::Kind;
  Message message;
  const auto refuse = [&](Fault fault, std::string_view why) {
    return tl::unexpected<Answer>(refusal_for(message.id, 400, fault, why));
  };
  Result<Value> document = parse_json(text);
  if (!document) return refuse(Fault::not_json, document.error().message);
  if (document->kind != Kind::map) {
    return refuse(Fault::invalid_request, "a message is one JSON object; batches are not taken");
  }
  const Value* method = document->find("method");
  if (method == nullptr &&
      (document->find("result") != nullptr || document->find("error") != nullptr)) {
    return message;
  }
  if (const Value* id = document->find("id")) {
    if (id->kind != Kind::text && id->kind != Kind::number) {
      return refuse(Fault::invalid_request, "id must be a string or a number");
    }
    message.id = *id;
  }
  const Value& version = value_at(*document, "jsonrpc");
  if (version.kind != Kind::text || version.text != "2.0") {
    return refuse(Fault::invalid_request, "jsonrpc must be \"2.0\"");
  }
  if (method == nullptr || method->kind != Kind::text || method->text.empty()) {
    return refuse(Fault::invalid_request, "method must be a name");
  }
  message.method = method->text;
  message.params = std::move(document->at("params"));
  if (message.params.kind != Kind::map && message.params.kind != Kind::null) {
    return refuse(Fault::invalid_request, "params must be an object");
  }
  return message;
}

Answer result_for(const Value& id, Value result) {
  return {.body = envelope_for(id).add("result", std::move(result))};
}

Answer refusal_for(const Value& id, int status, Fault fault, std::string_view text, Value data) {
  Value error = Value::map()
                    .add("code", Value::integer(static_cast<int>(fault)))
                    .add("message", Value::of(text));
  if (data.kind != Value::Kind::null) error.add("data", std::move(data));
  return {status, envelope_for(id).add("error", std::move(error))};
}

Answer refusal_of_size() {
  return refusal_for({}, 413, Fault::invalid_request,
                     "the message is over the limit of " + format_bytes(limits::request_body));
}

}  // namespace drover::mcp
