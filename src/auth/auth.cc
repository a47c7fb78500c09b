#include "auth/auth.h"

#include "base/random.h"
#include "base/text.h"
#include "model/limits.h"
#include "store/tokens.h"

namespace drover::auth {
namespace {

constexpr auto token_hint = "set DROVER_TOKEN to what `drover token create` prints on the server";

TokenReport report_on(const store::Token& token) {
  return {token.id, token.name, token.user, token.created_at};
}

std::optional<std::uint32_t> scope_of(const Caller& caller) {
  return caller.administrator ? std::nullopt : std::optional(caller.uid);
}

}  // namespace

Result<Caller> Authority::identify(const Credentials& credentials, const Config& config) {
  if (credentials.authorization) return by_token(*credentials.authorization);
  if (!credentials.socket_uid)
    return fail(ErrorCode::Unauthenticated, "this needs a token", token_hint);
  Caller caller = TRY(by_uid(*credentials.socket_uid));
  if (caller.administrator || config.local_accounts) return caller;
  return fail(ErrorCode::Forbidden, "this server does not admit local accounts",
              "ask an administrator for a token");
}

Result<Caller> Authority::by_token(std::string_view authorization) {
  constexpr std::string_view scheme = "bearer ";
  std::optional<store::Token> token;
  if (to_lower(authorization).starts_with(scheme)) {
    const std::string hash = store::digest(trim(authorization.substr(scheme.size())));
    token = TRY(
        store_.read([&](store::Database& database) { return store::find_token(database, hash); }));
  }
  if (token) {
    Caller caller = TRY(by_uid(token->uid));
    if (caller.name == token->user) return caller;  // Or the uid has gone to somebody else.
  }
  return fail(ErrorCode::Unauthenticated, "the token is not valid, or was revoked", token_hint);
}

Result<Caller> Authority::by_uid(std::uint32_t uid) {
  if (server_uid_ != 0) {
    if (uid != server_uid_ && uid != 0) {
      return fail(ErrorCode::Forbidden, "this is another account's personal server",
                  "start your own with `drover up`, or ask root to run one for everybody");
    }
    uid = server_uid_;  // It cannot run anything as root, so root acts as its account.
  }
  return Caller{TRY(accounts_.of_uid(uid)).name, uid, uid == server_uid_};
}

Result<TokenReport> Authority::create_token(const Caller& caller, const TokenRequest& request) {
  if (request.name.size() > limits::name_length || printable(request.name) != request.name) {
    return fail_field("name", "it is too long, or not printable text", "give a short name");
  }
  Caller holder = caller;
  if (!request.user.empty() && request.user != caller.name) {
    if (!caller.administrator) {
      return fail(ErrorCode::Forbidden, "only an administrator may create a token for another user",
                  "leave the user out");
    }
    holder = TRY(by_uid(TRY(accounts_.named(request.user)).identity.uid));
  }
  const std::string secret = "drover_" + to_hex(random_bytes(24));
  store::Token token{0, store::digest(secret), request.name, holder.name, holder.uid, now()};
  TRY(store_.write([&](store::Database& database) -> Result<> {
    token.id = TRY(store::add_token(database, token));
    return {};
  }));
  TokenReport report = report_on(token);
  report.token = secret;
  return report;
}

Result<std::vector<TokenReport>> Authority::tokens(const Caller& caller) {
  std::vector<TokenReport> reports;
  for (const store::Token& token : TRY(store_.read([&](store::Database& database) {
         return store::list_tokens(database, scope_of(caller));
       }))) {
    reports.push_back(report_on(token));
  }
  return reports;
}

Result<> Authority::revoke_token(const Caller& caller, std::int64_t id) {
  return store_.write([&](store::Database& database) -> Result<> {
    if (TRY(store::remove_token(database, id, scope_of(caller)))) return {};
    return fail(ErrorCode::NotFound, formatted("you have no token {}", id),
                "see `drover token list`");
  });
}

}  // namespace drover::auth
