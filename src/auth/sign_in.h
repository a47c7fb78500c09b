#pragma once

#include "auth/auth.h"
#include "auth/passwords.h"
#include "auth/people.h"
#include "auth/throttle.h"
#include "auth/vault.h"

namespace drover::auth {

/// Passwords, one-time links, one-time codes and the sessions that they open. A `source` tells one
/// sender from another, so that one's failures slow nobody else. Thread-safe.
class SignIn {
 public:
  SignIn(store::Store& store, People& people, const Vault& vault)
      : store_(store), people_(people), vault_(vault) {}

  Result<User> sign_up(const SignUpRequest& request, const std::string& source);

  /// If the password is right and the code is missing or wrong, the error's field is "code".
  Result<SessionReport> open_session(const SignInRequest& request, const std::string& source,
                                     const SignInConfig& config);

  /// For one whom the provider has vouched for. The code is asked for as with a password.
  Result<SessionReport> open_linked_session(const User& linked, std::string_view code,
                                            const SignInConfig& config);

  /// To be held while users are linked to providers' accounts, or given their groups' roles.
  [[nodiscard]] std::unique_lock<std::mutex> hold_linking() { return std::unique_lock(linking_); }

  /// A link under `url`, in place of any earlier one of the user's.
  Result<LinkReport> make_link(const std::string& name, TokenKind kind, Duration life,
                               std::string_view url);

  /// A link under `url` that opens one session. It is refused to a token that could do less.
  Result<LinkReport> make_sign_in_link(const Caller& caller, std::string_view url);

  /// The code is asked for as with a password, and the link lasts until that is right.
  Result<SessionReport> open_session_by_link(const LinkSignInRequest& request,
                                             const SignInConfig& config);

  /// Opens no session, so that a link is no way around the one-time code.
  Result<User> redeem_link(const LinkRedemption& request);

  /// Ends the caller's other sessions.
  Result<User> change_password(const Caller& caller, const PasswordChange& request);

  /// A new seed, which counts from `confirm_totp` on.
  Result<std::string> enroll_totp(const Caller& caller);
  Result<RecoveryCodes> confirm_totp(const Caller& caller, std::string_view code);
  Result<User> disable_totp(const Caller& caller, std::string_view code);
  Result<User> reset_totp(const std::string& name);

 private:
  /// Refuses a user who has changed since they proved who they are. It is part of the commit.
  using Recheck = std::function<Result<>(const User&, store::Database&)>;

  Result<SessionReport> issue_session(const std::string& name, std::string_view code,
                                      const SignInConfig& config, const Recheck& recheck);
  Result<> spend_code(User& user, std::string_view code);

  store::Store& store_;
  People& people_;
  const Vault& vault_;
  Passwords passwords_;
  Throttle throttle_;
  std::mutex linking_;
};

}  // namespace drover::auth
