#include "gateway/refusal.h"

#include "base/html.h"
#include "base/mapping.h"
#include "model/report.h"

namespace drover::gateway {
namespace {

constexpr std::string_view seconds_until_retry = "2";

int status_of(const Refusal& refusal) {
  if (refusal.is_late) return 504;
  if (refusal.is_applications_fault) return 502;
  switch (refusal.error.code) {
    case ErrorCode::Invalid: return 400;
    case ErrorCode::Unauthenticated: return 401;
    case ErrorCode::Forbidden: return 403;
    case ErrorCode::NotFound: return 404;
    case ErrorCode::TooManyRequests: return 429;
    case ErrorCode::Internal: return 500;
    default: return 503;
  }
}

}  // namespace

std::string page_for(const Refusal& refusal) {
  const std::string reload =
      formatted(R"(<meta http-equiv="refresh" content="{}">)", seconds_until_retry);
  return formatted(
      "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">{}<title>Drover</title>\n"
      "<style>html{{color-scheme:light dark;font:16px/1.5 system-ui}}"
      "body{{max-width:40em;margin:20vh auto;padding:1em}}h1{{font-size:1.3em}}"
      "h1::first-letter,p::first-letter{{text-transform:uppercase}}</style>\n"
      "<h1>{}</h1>\n<p>{}</p>\n{}</html>\n",
      refusal.may_pass ? reload : "", html_text(refusal.error.message),
      html_text(refusal.error.hint),
      refusal.may_pass ? "<p>This page reloads by itself.</p>\n" : "");
}

void refuse(net::Exchange& exchange, const Refusal& refusal) {
  const Error& error = refusal.error;
  const bool wants_page =
      net::find_header(exchange.request().headers, "Accept").value_or("").find("text/html") !=
      std::string::npos;
  net::Fields headers{
      {"Content-Type", wants_page ? "text/html; charset=utf-8" : "application/json"},
      {"X-Content-Type-Options", "nosniff"},
      {"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'"},
      {"Cache-Control", "no-store"}};
  if (refusal.may_pass) headers.emplace_back("Retry-After", seconds_until_retry);
  if (error.code == ErrorCode::Unauthenticated) headers.emplace_back("WWW-Authenticate", "Bearer");
  const ErrorReport report{{name_of(error.code), error.message, error.hint}};
  (void)exchange.respond(status_of(refusal), headers,
                         wants_page ? page_for(refusal) : to_json(report) + '\n');
}

}  // namespace drover::gateway
