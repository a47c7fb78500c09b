// The routes about the server itself, its pools and its tokens.

#include "api/access.h"
#include "api/route.h"
#include "base/random.h"
#include "base/text.h"
#include "files/disk.h"
#include "model/opening_hours.h"
#include "reference/spec_schema.h"

namespace drover::api {
namespace {

Result<> health(Call& call) {
  return call.reply(200, "text/plain", "ok\n");
}

Result<> openapi(Call& call) {
  return call.reply_json(openapi_document(all_routes()));
}

Result<> send_spec_schema(Call& call) {
  return call.reply_json(TRY(reference::spec_schema()));
}

Result<> status(Call& call) {
  ServerStatus report = call.services.describe_server();
  report.user = call.caller.name;
  report.administrator = call.caller.administrator;
  const control::Overview overview = visible_overview(call);
  report.pending = overview.pending;
  report.running = overview.running;
  if (const auto room = files::room_for_new_work(call.services.home); !room) {
    report.warnings.push_back(room.error().message);
  }
  return call.reply_json(to_value(report));
}

Result<> reload(Call& call) {
  TRY(call.services.reload());
  return status(call);
}

Result<> snapshot(Call& call) {
  const std::string path =
      formatted("{}/snapshot-{}.db", call.services.home.staging(), to_hex(random_bytes(6)));
  const Result<> copied = call.services.store.copy_to(path);
  if (!copied) ::unlink(path.c_str());
  TRY(copied);
  return call.reply_json(to_value(SnapshotReport{path}), 201);
}

Result<> shut_down(Call& call) {
  Result<> replied = call.reply_json(Value::map(), 202);
  call.services.shut_down();
  return replied;
}

Result<> pools(Call& call) {
  auto [items, total] = page_of(visible_overview(call).pools, TRY(call.window()));
  return call.reply_json(to_value(PoolList{std::move(items), total}));
}

Result<> queues(Call& call) {
  const auto config = call.services.control.config();
  std::vector<QueueReport> all;
  const TimePoint moment = now();
  for (const QueueConfig& queue : config->queues) {
    const OpeningHours hours = TRY(OpeningHours::of(queue));
    QueueReport report{queue, &queue == config->queues.data(), hours.is_open(moment)};
    report.discovered = queue.is_discovered;
    if (!show_to_caller(call, report)) continue;
    if (const auto change = hours.next_change(moment)) {
      report.opens_at = report.is_open ? hours.next_change(*change) : change;
      report.closes_at = report.is_open ? change : hours.next_change(*change);
    }
    all.push_back(std::move(report));
  }
  auto [items, total] = page_of(std::move(all), TRY(call.window()));
  return call.reply_json(to_value(QueueList{std::move(items), total}));
}

Result<> create_token(Call& call) {
  const auto request = TRY(from_value<TokenRequest>(*TRY(call.document())));
  return call.reply_json(to_value(TRY(call.services.authority.create_token(call.caller, request))),
                         201);
}

Result<> list_tokens(Call& call) {
  const store::Window window = TRY(call.window());
  std::vector<TokenReport> tokens = TRY(call.services.authority.tokens(call.caller));
  if (const std::string user = call.text("user"); !user.empty()) {
    std::erase_if(tokens, [&](const TokenReport& token) { return token.user != user; });
  }
  auto [items, total] = page_of(std::move(tokens), window);
  return call.reply_json(to_value(TokenList{std::move(items), total}));
}

Result<> revoke_token(Call& call) {
  const auto id = parse_integer(call.id);
  if (!id)
    return fail(ErrorCode::NotFound, quote(call.id) + " is no token's id",
                "see `drover token list`");
  TRY(call.services.authority.revoke_token(call.caller, *id));
  return call.reply_json(Value::map());
}

}  // namespace

std::vector<Route> server_routes() {
  using enum Permission;
  return {
      Route("GET", "/healthz", anyone, health, "checkHealth", "Answer if the server is up")
          .gives({"text/plain"}),
      Route("GET", "/api/v1/openapi.json", signed_in, openapi, "getOpenApi", "Describe the API")
          .gives(json_of<Value>),
      Route("GET", "/api/v1/schema.json", signed_in, send_spec_schema, "getSpecSchema",
            "Give the JSON Schema of a spec")
          .gives(json_of<Value>),
      Route("GET", "/api/v1/status", signed_in, status, "getStatus",
            "Describe the server and the caller")
          .gives(json_of<ServerStatus>),
      Route("POST", "/api/v1/reload", administrator, reload, "reload",
            "Read the configuration file again")
          .gives(json_of<ServerStatus>),
      Route("POST", "/api/v1/snapshot", administrator, snapshot, "snapshot",
            "Copy the database to a file in the home")
          .gives(json_of<SnapshotReport>, 201),
      Route("POST", "/api/v1/shutdown", administrator, shut_down, "shutDown",
            "Stop the server; workloads go on")
          .gives(json_of<Value>, 202),
      Route("GET", "/api/v1/pools", signed_in, pools, "listPools", "List the pools and their nodes")
          .paged()
          .gives(json_of<PoolList>),
      Route("GET", "/api/v1/queues", signed_in, queues, "listQueues",
            "List the queues that are open to the caller")
          .paged()
          .gives(json_of<QueueList>),
      Route("POST", "/api/v1/tokens", signed_in, create_token, "createToken", "Create an API token")
          .takes(json_of<TokenRequest>)
          .gives(json_of<TokenReport>, 201),
      Route("GET", "/api/v1/tokens", signed_in, list_tokens, "listTokens",
            "List the caller's tokens and sessions; to an administrator, everyone's")
          .takes(std::vector<Parameter>{{"user", "string", "Only this user's"}})
          .paged()
          .gives(json_of<TokenList>),
      Route("DELETE", "/api/v1/tokens/{id}", signed_in, revoke_token, "revokeToken",
            "Revoke a token")
          .gives(json_of<Value>),
  };
}

}  // namespace drover::api
