#include "kube/status.h"

#include "base/json.h"
#include "base/text.h"

namespace drover::kube {
namespace {

constexpr std::size_t most_parts = 20'000'000;

ErrorCode code_of(std::int64_t status) {
  switch (status) {
    case 400:
    case 405:
    case 406:
    case 415:
    case 422: return ErrorCode::Invalid;
    case 403: return ErrorCode::Forbidden;
    case 404: return ErrorCode::NotFound;
    case 409:
    case 410: return ErrorCode::Conflict;
    case 413: return ErrorCode::TooLarge;
    default: return ErrorCode::Unavailable;
  }
}

}  // namespace

Error error_in(const Value& status) {
  const std::int64_t code = parse_integer(value_at(status, "code").text).value_or(0);
  Error error{.code = code_of(code), .message = value_at(status, "message").text};
  if (error.message.empty()) error.message = formatted("the API server answered {}", code);
  for (const Value& cause : value_at(status, "details.causes").items) {
    if (error.field.empty()) error.field = value_at(cause, "field").text;
  }
  return error;
}

Error error_in_reply(int status, std::string_view body) {
  if (Value document = parse_json(body).value_or(Value{});
      value_at(document, "kind").text == "Status") {
    document.set("code", Value::integer(status));
    return error_in(document);
  }
  // Its body is left out, since some proxies repeat the request's headers there.
  return {.code = status == 413 ? ErrorCode::TooLarge : ErrorCode::Unavailable,
          .message = formatted("the answer was HTTP {}, and not one of Kubernetes'", status),
          .hint = "check the kubeconfig's `server`, and any proxy on the way"};
}

Result<Value> parse_reply(std::string_view text) {
  Result<Value> reply = parse_json(text, most_parts);
  if (reply && reply->kind == Value::Kind::map) return reply;
  return fail(ErrorCode::Unavailable, "the answer is not one of Kubernetes'",
              "check the kubeconfig's `server`, and any proxy on the way");
}

}  // namespace drover::kube
