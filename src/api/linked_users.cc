#include "api/linked_users.h"

#include <algorithm>

#include "api/audited_call.h"
#include "api/group_roles.h"
#include "api/newcomers.h"
#include "auth/sign_in.h"
#include "base/text.h"
#include "oidc/relying_party.h"
#include "store/tokens.h"

namespace drover::api {
namespace {

using auth::User;

std::optional<User> user_linked_to(const Call& call, const OidcAccount& account) {
  for (const User& user : call.services.people.all()) {
    if (user.oidc == account) return user;
  }
  return std::nullopt;
}

Result<> check_allowed(const oidc::Identity& identity, const OidcConfig& config) {
  const auto is_theirs = [&](const std::string& group) { return identity.is_in(group); };
  if (config.allowed_groups.empty() || std::ranges::any_of(config.allowed_groups, is_theirs)) {
    return {};
  }
  return fail(ErrorCode::Forbidden, "you are in none of the groups that may use this server",
              identity.groups.empty()
                  ? "the provider named no groups: have an administrator check signIn.oidc.scopes "
                    "and groupsClaim"
                  : "ask an administrator which group to join");
}

Result<User> create_user(const Call& call, const oidc::Identity& identity) {
  Result<User> user = check_unexpected(call, identity.name).and_then([&] {
    return call.services.people.join({identity.name, identity.email}, identity.account);
  });
  if (user || user.error().field != "name") return user;
  const bool is_taken = user.error().code == ErrorCode::Conflict;
  return fail(ErrorCode::Forbidden,
              formatted("your company account is linked to no user, and its name {} {}",
                        quote(identity.name), is_taken ? "is taken here" : "cannot be a user's"),
              formatted("have an administrator {}create a user for you if you have none, and run "
                        "`drover user link NAME --subject={}`",
                        identity.name.empty() ? "check signIn.oidc.usernameClaim, or " : "",
                        shell_quote(identity.account.subject)));
}

}  // namespace

Result<SessionReport> sign_in_as(const Call& call, const oidc::Identity& identity,
                                 const std::string& code) {
  const auto config = call.services.control.config();
  const auto& provider = config->sign_in.oidc;
  if (!provider || provider->issuer != identity.account.issuer) return oidc::not_offered();

  const auto linking = call.services.sign_in.hold_linking();
  std::optional<User> user = user_linked_to(call, identity.account);
  call.audit->name_object(user ? "users/" + user->name : "subjects/" + identity.account.subject);
  if (const Result<> allowed = check_allowed(identity, *provider); !allowed) {
    // They may still have a session or a token.
    if (user) TRY(follow_groups(call, user->name, {}));
    return fail(allowed.error());
  }
  if (!user) user = TRY(create_user(call, identity));
  TRY(call.services.people.check_standing(*user));
  TRY(follow_groups(call, user->name, identity.groups));
  return call.services.sign_in.open_linked_session(*user, code, config->sign_in);
}

Result<User> link_user(const Call& call, const std::string& name,
                       const std::optional<OidcAccount>& account) {
  auth::People& people = call.services.people;
  const auto linking = call.services.sign_in.hold_linking();
  User before = TRY(people.find(name));
  if (before.oidc == account) return before;
  if (before.state == UserState::Pending) TRY(people.check_standing(before));
  if (const auto other = account ? user_linked_to(call, *account) : std::nullopt) {
    return fail_field("subject", formatted("it is linked to {}", other->name),
                      formatted("first run `drover user unlink {}`", other->name),
                      ErrorCode::Conflict);
  }
  TRY(follow_groups(call, name, {}));
  return people.change(name, [&](User& user, store::Database& database) -> Result<> {
    user.oidc = account;
    return before.oidc ? store::remove_tokens(database, name, {TokenKind::session}) : Result<>();
  });
}

}  // namespace drover::api
