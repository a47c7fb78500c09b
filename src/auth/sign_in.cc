#include "auth/sign_in.h"

#include "auth/totp.h"
#include "base/random.h"
#include "base/text.h"
#include "store/tokens.h"

namespace drover::auth {
namespace {

using store::Database;

constexpr int recovery_code_count = 10;
constexpr Duration sign_in_link_life = 15min;

Failure wrong_password() {
  return fail(ErrorCode::Unauthenticated, "the user's name or the password is wrong",
              "an administrator can give you a link to choose a new password");
}

Failure dead_link(std::string hint = "ask an administrator for a new one") {
  return fail(ErrorCode::Unauthenticated, "the link is not valid, has expired or was used",
              std::move(hint));
}

std::string seed_context(const std::string& name) {
  return "totp:" + name;
}

/// Codes are shown in groups, and may be typed so.
std::string bare_code(std::string_view code) {
  std::string bare = to_lower(code);
  std::erase_if(bare, [](char c) { return c == ' ' || c == '-'; });
  return bare;
}

/// 80 random bits, so a fast hash is enough.
std::string new_recovery_code() {
  std::string code = to_lower(to_base32(random_bytes(10)));
  for (const std::size_t place : {12U, 8U, 4U}) code.insert(place, "-");
  return code;
}

void forget_totp(User& user) {
  user.has_totp = false;
  user.totp_seed.clear();
  user.recovery_hashes.clear();
}

}  // namespace

Result<User> SignIn::sign_up(const SignUpRequest& request, const std::string& source) {
  const UserSettings settings{request.name, request.email};
  TRY(check_new_password(request.password, request.name));
  TRY(throttle_.admit("sign-up " + source, now()));
  TRY(people_.check_sign_up(settings));
  return people_.sign_up(settings, TRY(passwords_.hash(request.password)));
}

Result<> SignIn::spend_code(User& user, std::string_view code) {
  const std::string bare = bare_code(code);
  if (bare.empty()) {
    return fail_field("code", "it is missing", "give your authenticator's code, or a recovery code",
                      ErrorCode::Unauthenticated);
  }
  // Whatever the source: only one who has the password, or is signed in, comes this far.
  const std::string key = "code " + user.name;
  TRY(throttle_.admit(key, now()));
  if (std::erase(user.recovery_hashes, store::digest(bare)) == 0) {
    const std::string seed = TRY(vault_.unseal(user.totp_seed, seed_context(user.name)));
    const auto step = match_totp(seed, bare, now(), user.totp_step);
    if (!step) {
      return fail_field("code", "it is wrong, or has been used",
                        "wait for the next code, and check your device's clock",
                        ErrorCode::Unauthenticated);
    }
    user.totp_step = *step;
  }
  throttle_.forgive(key);
  return {};
}

Result<SessionReport> SignIn::open_session(const SignInRequest& request, const std::string& source,
                                           const SignInConfig& config) {
  const std::string key = formatted("password {} {}", store::digest(request.user), source);
  TRY(throttle_.admit(key, now()));
  const User found = people_.known(request.user).value_or(User{});
  if (!TRY(passwords_.verify(found.password_hash, request.password))) return wrong_password();
  throttle_.forgive(key);
  TRY(people_.check_standing(found));

  const auto recheck = [&](const User& user, Database& /*database*/) -> Result<> {
    if (user.password_hash == found.password_hash && user.state == UserState::Active) return {};
    return wrong_password();
  };
  return issue_session(found.name, request.code, config, recheck);
}

Result<SessionReport> SignIn::open_linked_session(const User& linked, std::string_view code,
                                                  const SignInConfig& config) {
  const auto recheck = [&](const User& user, Database& /*database*/) -> Result<> {
    if (user.oidc == linked.oidc && user.state == UserState::Active) return {};
    return fail(ErrorCode::Unauthenticated, "the user has just been changed", "sign in again");
  };
  return issue_session(linked.name, code, config, recheck);
}

Result<LinkReport> SignIn::make_sign_in_link(const Caller& caller, std::string_view url) {
  if (caller.token_expires_at) {
    return fail(ErrorCode::Forbidden, "a token that expires cannot open a session",
                "paste the token itself into the console's sign-in page");
  }
  store::Token token{
      .user = caller.name, .kind = TokenKind::sign_in, .expires_at = now() + sign_in_link_life};
  std::string secret;
  TRY(people_.change(caller.name, [&](User& /*user*/, Database& database) -> Result<> {
    secret = TRY(store::issue_token(database, token));
    return {};
  }));
  return LinkReport{caller.name, formatted("{}/sign-in#link={}", url, secret), *token.expires_at};
}

Result<SessionReport> SignIn::open_session_by_link(const LinkSignInRequest& request,
                                                   const SignInConfig& config) {
  const auto dead = [] { return dead_link("`drover console` prints a new one"); };
  const auto link = TRY(
      store_.read([&](Database& database) { return store::find_token(database, request.secret); }));
  if (!link || link->kind != TokenKind::sign_in) return dead();
  const auto spend = [&](const User& user, Database& database) -> Result<> {
    if (user.state != UserState::Active) return people_.check_standing(user);
    if (!TRY(store::remove_token(database, link->id, user.name))) return dead();
    return {};
  };
  return issue_session(link->user, request.code, config, spend);
}

Result<SessionReport> SignIn::issue_session(const std::string& name, std::string_view code,
                                            const SignInConfig& config, const Recheck& recheck) {
  store::Token token{
      .user = name, .kind = TokenKind::session, .expires_at = now() + config.session_length};
  std::string secret;
  const auto open = [&](User& user, Database& database) -> Result<> {
    TRY(recheck(user, database));
    if (user.has_totp) TRY(spend_code(user, code));
    secret = TRY(store::issue_token(database, token));
    return {};
  };
  const bool has_totp = TRY(people_.change(name, open)).has_totp;
  return SessionReport{name, secret, *token.expires_at, config.require_totp && !has_totp};
}

Result<LinkReport> SignIn::make_link(const std::string& name, TokenKind kind, Duration life,
                                     std::string_view url) {
  store::Token token{.user = name, .kind = kind, .expires_at = now() + life};
  std::string secret;
  TRY(people_.change(name, [&](User& user, Database& database) -> Result<> {
    if (user.state != UserState::Active) return people_.check_standing(user);
    TRY(store::remove_tokens(database, name, {TokenKind::invitation, TokenKind::reset}));
    secret = TRY(store::issue_token(database, token));
    return {};
  }));
  while (url.ends_with('/')) url.remove_suffix(1);
  return LinkReport{name, formatted("{}/{}#{}", url, name_of(kind), secret), *token.expires_at};
}

Result<User> SignIn::redeem_link(const LinkRedemption& request) {
  const auto link = TRY(
      store_.read([&](Database& database) { return store::find_token(database, request.secret); }));
  if (!link || !link->is_link() || link->kind == TokenKind::sign_in) return dead_link();
  TRY(check_new_password(request.password, link->user));
  const std::string hash = TRY(passwords_.hash(request.password));
  return people_.change(link->user, [&](User& user, Database& database) -> Result<> {
    if (!TRY(store::remove_token(database, link->id, user.name))) return dead_link();
    user.password_hash = hash;
    // Whoever had the old password may have made tokens with it.
    return link->kind == TokenKind::reset ? store::remove_all_tokens(database, user.name)
                                          : Result<>();
  });
}

Result<User> SignIn::change_password(const Caller& caller, const PasswordChange& request) {
  TRY(caller.check_lasting());
  TRY(check_new_password(request.password, caller.name));
  const User found = TRY(people_.find(caller.name));
  const std::string& before = found.password_hash;
  // A password would outlast their account at the provider.
  if (found.oidc && before.empty()) {
    return fail(ErrorCode::Forbidden, "you sign in through your company, and have no password here",
                "an administrator can give you a link to choose one");
  }
  const auto wrong = [] {
    return fail_field("currentPassword", "it is wrong",
                      "an administrator can give you a link to choose a new password",
                      ErrorCode::Forbidden);
  };
  if (!before.empty()) {
    const std::string key = "change " + caller.name;
    TRY(throttle_.admit(key, now()));
    if (!TRY(passwords_.verify(before, request.current_password))) return wrong();
    throttle_.forgive(key);
  }
  const std::string hash = TRY(passwords_.hash(request.password));
  return people_.change(caller.name, [&](User& user, Database& database) -> Result<> {
    if (user.password_hash != before) return wrong();
    user.password_hash = hash;
    return store::remove_tokens(database, user.name,
                                {TokenKind::session, TokenKind::invitation, TokenKind::reset},
                                caller.session);
  });
}

Result<std::string> SignIn::enroll_totp(const Caller& caller) {
  TRY(caller.check_lasting());
  std::string seed = random_bytes(totp_seed_size);
  TRY(people_.change(caller.name, [&](User& user, Database& /*database*/) -> Result<> {
    if (user.has_totp) {
      return fail(ErrorCode::Conflict, "you have an authenticator already",
                  "to change it, first run `drover totp disable`");
    }
    user.totp_seed = vault_.seal(seed, seed_context(user.name));
    user.totp_step = 0;
    return {};
  }));
  return seed;
}

Result<RecoveryCodes> SignIn::confirm_totp(const Caller& caller, std::string_view code) {
  TRY(caller.check_lasting());
  RecoveryCodes made;
  for (int i = 0; i < recovery_code_count; ++i) made.recovery_codes.push_back(new_recovery_code());
  TRY(people_.change(caller.name, [&](User& user, Database& database) -> Result<> {
    if (user.has_totp || user.totp_seed.empty()) {
      return fail(ErrorCode::Conflict, "no enrolment waits for a code",
                  "begin one with `drover totp enroll`");
    }
    TRY(spend_code(user, code));
    user.has_totp = true;
    for (const std::string& each : made.recovery_codes) {
      user.recovery_hashes.push_back(store::digest(bare_code(each)));
    }
    // The other sessions were opened with the password alone.
    return store::remove_tokens(database, user.name, {TokenKind::session}, caller.session);
  }));
  return made;
}

Result<User> SignIn::disable_totp(const Caller& caller, std::string_view code) {
  TRY(caller.check_lasting());
  return people_.change(caller.name, [&](User& user, Database& /*database*/) -> Result<> {
    if (!user.has_totp) {
      return fail(ErrorCode::Conflict, "you have no authenticator",
                  "`drover totp enroll` adds one");
    }
    TRY(spend_code(user, code));
    forget_totp(user);
    return {};
  });
}

Result<User> SignIn::reset_totp(const std::string& name) {
  throttle_.forgive("code " + name);
  return people_.change(name, [&](User& user, Database& database) {
    forget_totp(user);
    return store::remove_tokens(database, name, {TokenKind::session});
  });
}

}  // namespace drover::auth
