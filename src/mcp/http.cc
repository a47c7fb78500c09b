#include "mcp/http.h"

#include <algorithm>
#include <array>

#include "base/base64.h"
#include "base/fragment.h"
#include "base/text.h"
#include "client/client.h"
#include "client/refusal.h"
#include "mcp/methods.h"
#include "model/limits.h"
#include "net/inner_request.h"
#include "net/web_url.h"

namespace drover::mcp {
namespace {

constexpr std::string_view version_header = "MCP-Protocol-Version";

/// A page whose name was rebound to this address has its own name in Host too, so Host counts only
/// on loopback, where a tunnel may have changed the port.
bool is_own_origin(const std::string& origin, const net::Request& request, const Host& host) {
  const auto page = net::parse_web_url(to_lower(origin));
  if (!page) return false;
  const auto own = net::parse_web_url(to_lower(host.url()));
  if (own && own->is_secure == page->is_secure && own->address == page->address) return true;
  return page->is_on_loopback() && page->authority == net::find_header(request.headers, "Host");
}

bool is_json(const net::Request& request) {
  const std::string type = net::find_header(request.headers, "Content-Type").value_or("");
  return to_lower(trim(std::string_view(type).substr(0, type.find(';')))) == "application/json";
}

Result<std::string> read_whole_body(net::Exchange& exchange) {
  constexpr auto most = static_cast<std::size_t>(limits::request_body.count);
  std::string body;
  std::array<char, 16384> buffer{};
  while (body.size() <= most && exchange.request().content_length.value_or(0) <= most) {
    const std::size_t count = TRY(exchange.read_body(buffer));
    if (count == 0) return body;
    body.append(buffer.data(), count);
  }
  return fail(ErrorCode::TooLarge, "the body is too large");
}

/// A name that a header cannot hold comes as =?base64?...?=.
std::optional<std::string> decoded_name(std::string_view text) {
  constexpr std::string_view opening = "=?base64?";
  if (!text.starts_with(opening) || !text.substr(opening.size()).ends_with("?=")) {
    return std::string(text);
  }
  return from_base64(text.substr(opening.size(), text.size() - opening.size() - 2));
}

/// A proxy may go by the headers, so each copy of each must say what the body does. The older
/// generation may leave them out.
Result<> check_headers(const net::Fields& headers, const Message& request) {
  const Value* claimed = version_claimed_by(request);
  const bool are_required = claimed != nullptr && !has_handshake(claimed->text);
  net::Fields wanted;
  if (claimed != nullptr) wanted.emplace_back(version_header, claimed->text);
  wanted.emplace_back("Mcp-Method", request.method);
  if (request.method == call_method) {
    wanted.emplace_back("Mcp-Name", value_at(request.params, "name").text);
  }
  for (const auto& [name, in_body] : wanted) {
    if (are_required && !net::find_header(headers, name)) {
      return fail_field(name, "the header is missing");
    }
    for (const auto& [each, value] : headers) {
      if (!net::is_same_in_any_case(each, name)) continue;
      if (name == "Mcp-Name" ? decoded_name(value) == in_body : value == in_body) continue;
      return fail_field(
          name, formatted("the header has {}, and the body {}", quote(value), quote(in_body)));
    }
  }
  return {};
}

Answer turn_away(int status, std::string_view why) {
  return refusal_for({}, status, Fault::invalid_request, why);
}

/// As every other route would.
Answer refuse_caller(const Error& error) {
  const int otherwise = error.code == ErrorCode::Forbidden ? 403 : 503;
  return {error.code == ErrorCode::Unauthenticated ? 401 : otherwise,
          parse_json(client::error_json(error)).value_or(Value::map())};
}

Answer answer_exchange(net::Exchange& exchange, const Host& host) {
  const net::Request& request = exchange.request();
  if (const auto origin = net::find_header(request.headers, "Origin");
      origin && !is_own_origin(*origin, request, host)) {
    return turn_away(403, formatted("pages of {} may not call this server", quote(*origin)));
  }
  client::Client client(client::Carrier(
      [&](const net::ClientRequest& inner, net::Head& head, const net::BodySink& sink) {
        return net::ask_within(exchange, host.api, inner, head, sink);
      }));
  // Before the body is read, so that a stranger costs no memory.
  if (const auto caller = client.me(); !caller) return refuse_caller(caller.error());
  if (request.method != "POST") {
    return turn_away(405, "/mcp takes only POST: it has no sessions and no stream");
  }
  if (!is_json(request)) return turn_away(415, "Content-Type must be application/json");
  const Result<std::string> body = read_whole_body(exchange);
  if (!body && body.error().code == ErrorCode::TooLarge) return refusal_of_size();
  if (!body) return turn_away(400, body.error().message);

  const auto message = read_message(*body);
  if (!message) return message.error();
  if (!message->wants_reply()) return {.status = 202};
  if (const Result<> agree = check_headers(request.headers, *message); !agree) {
    return refusal_for(message->id, 400, Fault::header_mismatch, agree.error().message);
  }
  return answer_request(
      *message, [&]() -> Result<client::Client*> { return &client; },
      net::find_header(request.headers, version_header));
}

}  // namespace

bool serve_http(net::Exchange& exchange, const Host& host) {
  const std::string_view target = exchange.request().target;
  const std::string_view path = target.substr(0, target.find('?'));
  if (path != "/mcp" && path != "/mcp/") return false;
  const Answer answer = answer_exchange(exchange, host);
  const bool has_body = answer.body.kind != Value::Kind::null;
  net::Fields headers{{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}};
  if (has_body) headers.emplace_back("Content-Type", "application/json");
  if (answer.status == 401) headers.emplace_back("WWW-Authenticate", "Bearer");
  if (answer.status == 405) headers.emplace_back("Allow", "POST");
  (void)exchange.respond(answer.status, headers, has_body ? write_json(answer.body) : "");
  return true;
}

}  // namespace drover::mcp
