#include "auth/auth.h"

#include "auth/people.h"
#include "base/text.h"
#include "model/limits.h"
#include "store/tokens.h"

namespace drover::auth {
namespace {

constexpr auto token_hint =
    "run `drover login`, or set DROVER_TOKEN to what `drover token create` prints";

TokenReport report_on(const store::Token& token) {
  return {token.id,        token.name,       token.user,      token.kind,
          token.read_only, token.created_at, token.expires_at};
}

std::optional<std::string> scope_of(const Caller& caller) {
  return caller.administrator ? std::nullopt : std::optional(caller.name);
}

/// A token lasts no longer than the one that made it.
Result<std::optional<TimePoint>> expiry_for(const Caller& caller, const TokenRequest& request) {
  if (!request.expires_in) return caller.token_expires_at;
  if (*request.expires_in < 1s) {
    return fail_field("expiresIn", "it must be at least 1s", "leave it out for no end");
  }
  const TimePoint end = now() + *request.expires_in;
  if (!caller.token_expires_at || end <= *caller.token_expires_at) return end;
  return fail_field("expiresIn", "it would outlast the token that asks for it",
                    "leave it out, and both end together", ErrorCode::Forbidden);
}

}  // namespace

Result<> Caller::check_lasting() const {
  if (!token_expires_at) return {};
  return fail(ErrorCode::Forbidden, "a token that expires cannot change how anybody signs in",
              "use `drover login`, or the server's socket");
}

Result<Caller> Authority::identify(const Credentials& credentials, const Config& config) {
  if (credentials.authorization) return by_token(*credentials.authorization, config);
  if (!credentials.socket_uid)
    return fail(ErrorCode::Unauthenticated, "this needs a token", token_hint);
  const User user = TRY(people_.of_socket(*credentials.socket_uid, config.local_accounts));
  return Caller{user.name, people_.is_administrator(user)};
}

Result<Caller> Authority::by_token(std::string_view authorization, const Config& config) {
  constexpr std::string_view scheme = "bearer ";
  std::optional<store::Token> token;
  if (to_lower(authorization).starts_with(scheme)) {
    token = TRY(store_.read([&](store::Database& database) {
      return store::find_token(database, trim(authorization.substr(scheme.size())));
    }));
  }
  const auto user = token && !token->is_link() ? people_.known(token->user) : std::nullopt;
  if (!user) {
    return fail(ErrorCode::Unauthenticated, "the token is not valid, has expired or was revoked",
                token_hint);
  }
  TRY(people_.check_standing(*user));
  Caller caller{user->name, people_.is_administrator(*user), token->read_only};
  if (token->kind == TokenKind::session) {
    caller.session = token->id;
    caller.needs_totp = config.sign_in.require_totp && !user->has_totp;
  } else {
    caller.token_expires_at = token->expires_at;
    caller.api_token = token->id;
  }
  return caller;
}

Result<TokenReport> Authority::create_token(const Caller& caller, const TokenRequest& request) {
  if (request.name.size() > limits::name_length || printable(request.name) != request.name) {
    return fail_field("name", "it is too long, or not printable text", "give a short name");
  }
  const std::optional<TimePoint> expiry = TRY(expiry_for(caller, request));
  store::Token token{.name = request.name,
                     .user = request.user.empty() ? caller.name : request.user,
                     .read_only = request.read_only || caller.read_only,
                     .expires_at = expiry};
  if (!caller.may_act_for(token.user)) {
    return fail(ErrorCode::Forbidden, "only an administrator may create a token for another user",
                "leave the user out");
  }
  std::string secret;
  TRY(people_.change(token.user, [&](User& user, store::Database& database) -> Result<> {
    if (user.state != UserState::Active) return people_.check_standing(user);
    secret = TRY(store::issue_token(database, token));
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
