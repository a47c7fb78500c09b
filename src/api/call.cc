#include "api/call.h"

#include "api/audited_call.h"
#include "api/refusals.h"
#include "auth/throttle.h"
#include "base/log.h"
#include "base/text.h"
#include "formats/manifest/manifest.h"
#include "gateway/gateway.h"
#include "model/limits.h"

namespace drover::api {
namespace {

constexpr std::int64_t largest_page = 10'000;
constexpr Bytes largest_anonymous_body{16LL * 1024};

/// Users' files and text are served from the console's origin, so a browser must never guess at a
/// type, nor let a reply run as a page of that origin.
net::Fields with_usual_headers(net::Fields headers, std::string_view content_type) {
  headers.emplace_back("Content-Type", content_type);
  headers.emplace_back("X-Content-Type-Options", "nosniff");
  headers.emplace_back("Content-Security-Policy",
                       "sandbox; default-src 'none'; frame-ancestors 'none'");
  headers.emplace_back("Cache-Control", "no-store");
  return headers;
}

}  // namespace

Result<control::Accepted> Call::commit(control::Change change) const {
  return audit->commit(std::move(change));
}

std::string Call::text(std::string_view name) const {
  for (const auto& [key, value] : query) {
    if (key == name) return value;
  }
  return {};
}

Result<bool> Call::flag(std::string_view name) const {
  const std::string given = text(name);
  if (given == "1" || given == "0") return given == "1";
  return TRY(parameter<bool>(name)).value_or(false);
}

Result<std::optional<std::int64_t>> Call::count(std::string_view name, std::int64_t most) const {
  const auto number = TRY(parameter<std::int64_t>(name));
  if (!number || (*number >= 0 && *number <= most)) return number;
  return fail_field(name, formatted("{} is out of range", *number),
                    *number < 0 ? "give 0 or more" : formatted("give {} or less", most));
}

Result<store::Window> Call::window(std::int64_t default_limit) const {
  const auto limit = TRY(count("limit", std::max(largest_page, default_limit)));
  return store::Window{limit.value_or(default_limit), TRY(count("offset")).value_or(0)};
}

Result<std::string> Call::read_body() {
  const Bytes limit = caller.name.empty() ? largest_anonymous_body : limits::request_body;
  const auto most = static_cast<std::size_t>(limit.count);
  std::string content;
  for (std::size_t size = exchange.request().content_length.value_or(0); size <= most;
       size = content.size()) {
    const std::size_t filled = content.size();
    content.resize(filled + (16U << 10U));
    const std::size_t more = TRY(exchange.read_body(std::span(content).subspan(filled)));
    content.resize(filled + more);
    if (more == 0) return content;
  }
  return fail(ErrorCode::TooLarge, "the request's body is over the limit of " + format_bytes(limit),
              caller.name.empty() ? "send less" : "send large data as an input");
}

Result<const Value*> Call::document() {
  if (document_) return &*document_;
  const std::string content = TRY(read_body());
  if (trim(content).empty()) return &document_.emplace(Value::map());
  const std::string type =
      net::find_header(exchange.request().headers, "Content-Type").value_or("");
  const bool is_yaml = type.find("yaml") != std::string::npos;
  return &document_.emplace(
      TRY(is_yaml ? formats::manifest::parse_documents(content) : parse_json(content)));
}

files::Uploads::Source Call::body_source() {
  return [this](std::span<char> buffer) { return exchange.read_body(buffer); };
}

Result<> Call::reply(int status, std::string_view content_type, std::string_view content,
                     net::Fields headers) {
  audit->before_reply(nullptr);
  // Before the caller hears of a change, so that what they revoked is refused from then on.
  if (exchange.request().method != "GET") services.gateway.note_change();
  has_replied = true;
  return exchange.respond(status, with_usual_headers(std::move(headers), content_type), content);
}

Result<> Call::reply_json(const Value& value, int status) {
  audit->before_reply(&value);
  return reply(status, "application/json", write_json(value) + '\n');
}

Result<> Call::begin(std::string_view content_type, net::Fields headers) {
  audit->before_reply(nullptr);
  has_replied = true;
  return exchange.begin(200, with_usual_headers(std::move(headers), content_type));
}

void Call::refuse(const Error& error) {
  if (error.code == ErrorCode::Internal) log_warning(error.message);
  audit->before_refusal(error);
  if (has_replied) return;
  ErrorReport report{{name_of(error.code), error.message, error.hint}};
  if (!error.field.empty()) report.error.field = error.field;
  if (!error.file.empty()) {
    report.error.message =
        drover::describe({.message = error.message, .file = error.file, .line = error.line});
  } else if (error.line > 0) {
    report.error.line = error.line;
  }
  net::Fields headers;
  if (error.code == ErrorCode::Unauthenticated) headers.emplace_back("WWW-Authenticate", "Bearer");
  if (const auto wait = auth::wait_asked_by(error)) {
    headers.emplace_back("Retry-After", std::to_string(*wait / 1s));
  }
  (void)reply(refusal_kind_of(error.code).status, "application/json", to_json(report) + '\n',
              std::move(headers));
}

}  // namespace drover::api
