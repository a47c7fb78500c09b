#include "client/refusal.h"

#include "base/text.h"
#include "model/report.h"

namespace drover::client {

Error read_refusal(int status, std::string_view body, std::string_view hint) {
  auto report = from_own_json<ErrorReport>(body);
  if (!report || report->error.message.empty()) {
    return {.code = ErrorCode::Unavailable,
            .message = formatted("the server answered {}: {}", status, quote(trim(body))),
            .hint = std::string(hint)};
  }
  ErrorDetail& detail = report->error;
  return {.code = parse_enum<ErrorCode>(detail.code).value_or(ErrorCode::Internal),
          .message = std::move(detail.message),
          .hint = std::move(detail.hint),
          .field = detail.field.value_or(""),
          .line = detail.line.value_or(0)};
}

std::string error_json(const Error& error) {
  ErrorDetail detail{.code = name_of(error.code), .message = error.message, .hint = error.hint};
  if (!error.field.empty()) detail.field = error.field;
  if (error.line > 0) detail.line = error.line;
  return to_json(ErrorReport{std::move(detail)});
}

}  // namespace drover::client
