#include "api/dispatcher.h"

#include <algorithm>

#include "api/access.h"
#include "api/audited_call.h"
#include "api/passed_exchange.h"
#include "api/passes.h"
#include "api/reports.h"
#include "base/text.h"

namespace drover::api {
namespace {

constexpr std::size_t longest_key = 255;

/// The segments that stand for the pattern's parts in braces; nothing if the path is another.
std::optional<std::vector<std::string>> match(std::string_view pattern,
                                              const std::vector<std::string>& segments) {
  const auto wanted = split(pattern.substr(1), '/');
  if (wanted.size() != segments.size()) return std::nullopt;
  std::vector<std::string> values;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].starts_with('{')) {
      values.push_back(segments[i]);
    } else if (wanted[i] != segments[i]) {
      return std::nullopt;
    }
  }
  return values;
}

/// Of the routes that match, the one that spells out most of the path. Null if there is none.
const Route* find_route(std::string_view method, const std::vector<std::string>& segments) {
  const Route* best = nullptr;
  std::size_t fewest = SIZE_MAX;
  for (const Route& route : all_routes()) {
    if (route.method != method) continue;
    const auto values = match(route.path, segments);
    if (!values || values->size() >= fewest) continue;
    best = &route;
    fewest = values->size();
    if (fewest == 0) break;
  }
  return best;
}

Failure no_route(const std::string& method, const std::vector<std::string>& segments) {
  std::vector<std::string> methods;
  for (const Route& route : all_routes()) {
    if (match(route.path, segments)) methods.emplace_back(route.method);
  }
  return fail(
      methods.empty() ? ErrorCode::NotFound : ErrorCode::WrongMethod,
      formatted("there is no route {} {}", printable(method), quote("/" + join(segments, "/"))),
      methods.empty() ? "/api/v1/openapi.json lists the routes" : "use " + join(methods, " or "));
}

Result<> check_query(const Route& route, const net::Fields& query) {
  if (route.has_open_query) return {};
  std::vector<std::string> names;
  names.reserve(route.parameters.size());
  for (const Parameter& parameter : route.parameters) names.emplace_back(parameter.name);
  for (const auto& [name, value] : query) {
    if (std::ranges::count(names, name) > 0) continue;
    return fail_field(printable(name.substr(0, 100)), "unknown query parameter",
                      names.empty() ? "this route takes none" : suggest(name, names));
  }
  return {};
}

Result<> check_token(const auth::Caller& caller, const Route& route) {
  if (caller.read_only && !route.only_reads()) {
    return fail(ErrorCode::Forbidden, "this token is read-only",
                "use one that was created without --read-only");
  }
  if (caller.needs_totp && route.permission != Permission::newcomer) {
    return fail(ErrorCode::Forbidden, "this server requires one-time codes, and you have none yet",
                "run `drover totp enroll`");
  }
  return {};
}

/// A command that is run again has another environment and new uploads, and is still a repeat.
std::string fingerprint_of(std::string target, const Value& document) {
  for (const Value& item : document.items) {
    if (item.key != "origin" && item.key != "inputs")
      target += formatted("\n{}={}", item.key, write_json(item));
  }
  return store::digest(target);
}

}  // namespace

void Dispatcher::serve(net::Exchange& exchange) {
  const net::Request& request = exchange.request();
  if (request.method == "GET" && request.target.starts_with(pass_prefix)) {
    if (auto pass = services_.passes.redeem(request.target.substr(pass_prefix.size()), now())) {
      PassedExchange passed(exchange, std::move(*pass));
      return answer(passed);
    }
  }
  answer(exchange);
}

void Dispatcher::answer(net::Exchange& exchange) {
  Call call(services_, exchange);
  AuditedCall audited(call);
  if (const Result<> done = dispatch(call); !done) call.refuse(done.error());
}

Result<> Dispatcher::dispatch(Call& call) {
  const net::Request& request = call.exchange.request();
  net::Target target = TRY(net::parse_target(request.target));
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  const Route* route = find_route(method, target.segments);
  call.audit->begin(route, target.segments);
  if (route == nullptr || route->permission != Permission::anyone) {
    call.caller = TRY(services_.authority.identify(
        {net::find_header(request.headers, "Authorization"), request.peer_uid},
        *services_.control.config()));
  }
  if (route == nullptr) return no_route(request.method, target.segments);
  TRY(check_token(call.caller, *route));
  TRY(check_query(*route, target.query));
  call.query = std::move(target.query);
  const std::vector<std::string> values = *match(route->path, target.segments);
  if (!values.empty()) call.id = values[0];
  if (values.size() > 1) call.item = values[1];
  TRY(authorize(call, *route));
  const OpenStreams::Watch watch(streams_, call, *route);
  TRY(watch.check_share());

  const auto key = net::find_header(request.headers, "Idempotency-Key");
  if (!key || !route->is_replayable()) return route->handler(call);
  if (key->empty() || key->size() > longest_key) {
    return fail_field("Idempotency-Key", formatted("it must have 1 to {} bytes", longest_key),
                      "use a UUID");
  }
  TRY(call.document());  // Before the key is taken, so that a slow sender holds up no repeat.
  const std::pair own{call.caller.name, *key};
  std::unique_lock lock(mutex_);
  key_finished_.wait(lock, [&] { return keys_.insert(own).second; });
  lock.unlock();
  Result<> done = run_once(call, *route, *key);
  lock.lock();
  keys_.erase(own);
  key_finished_.notify_all();
  return done;
}

Result<> Dispatcher::run_once(Call& call, const Route& route, const std::string& key) {
  const std::string fingerprint =
      fingerprint_of(call.exchange.request().target, *TRY(call.document()));
  const auto earlier = TRY(services_.store.read([&](store::Database& database) {
    return store::find_receipt(database, call.caller.name, key);
  }));
  if (!earlier) {
    call.receipt = {.user = call.caller.name, .key = key, .fingerprint = fingerprint};
    return route.handler(call);
  }
  if (earlier->fingerprint != fingerprint) {
    return fail({.code = ErrorCode::Conflict,
                 .message = "that Idempotency-Key was used for another request",
                 .hint = "use a new key for each request",
                 .field = "Idempotency-Key"});
  }
  if (route.replay != nullptr) return route.replay(call, earlier->workload);
  return reply_with_workload(call, {{earlier->workload, earlier->position}}, route.status);
}

}  // namespace drover::api
