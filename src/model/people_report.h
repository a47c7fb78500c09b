#pragma once

// What the routes about users and signing in take and give.

#include <optional>
#include <string>
#include <vector>

#include "model/config.h"

namespace drover {

/// `Pending` is a sign-up that waits for approval.
BOOST_DEFINE_ENUM_CLASS(UserState, Active, Pending, Deactivated)

/// What an administrator sets.
struct UserSettings {
  std::string name;
  std::optional<std::string> email;
  bool administrator = false;
  std::optional<std::string> unix_account;
};
DROVER_RECORD(UserSettings, (), name, email, administrator, unix_account)

/// What somebody is in one project, or in one department.
struct RoleReport {
  std::optional<std::string> project;
  std::optional<std::string> department;
  ProjectRole role = ProjectRole::member;
};
DROVER_RECORD(RoleReport, (), project, department, role)

/// An account at an OpenID provider. Only the two together tell one person from another.
struct OidcAccount {
  std::string issuer;
  std::string subject;

  bool operator==(const OidcAccount&) const = default;
};
DROVER_RECORD(OidcAccount, (), issuer, subject)

struct UserReport : UserSettings {
  UserState state = UserState::Active;
  TimePoint created_at;
  bool has_password = false;
  bool has_totp = false;
  std::int64_t recovery_codes_left = 0;
  std::optional<OidcAccount> oidc;
  std::vector<std::string> projects;  ///< Those that they may submit to.
  std::vector<RoleReport> roles;
  std::vector<std::string> warnings;
};
DROVER_RECORD(UserReport, (UserSettings), state, created_at, has_password, has_totp,
              recovery_codes_left, oidc, projects, roles, warnings)

struct UserList {
  std::vector<UserReport> users;
  std::int64_t total = 0;
};
DROVER_RECORD(UserList, (), users, total)

struct InvitationRequest : UserSettings {
  std::optional<std::string> project;
  std::optional<Duration> expires_in;
};
DROVER_RECORD(InvitationRequest, (UserSettings), project, expires_in)

/// A link by which a password is chosen, or a session opened, once. Its secret is in its fragment.
struct LinkReport {
  std::string user;
  std::string link;
  TimePoint expires_at;
};
DROVER_RECORD(LinkReport, (), user, link, expires_at)

struct LinkRedemption {
  std::string secret;
  std::string password;
};
DROVER_RECORD(LinkRedemption, (), secret, password)

struct LinkSignInRequest {
  std::string secret;
  std::string code;  ///< From the authenticator, or a recovery code.
};
DROVER_RECORD(LinkSignInRequest, (), secret, code)

struct SignUpRequest {
  std::string name;
  std::string email;
  std::string password;
};
DROVER_RECORD(SignUpRequest, (), name, email, password)

struct Approval {
  std::optional<std::string> unix_account;
};
DROVER_RECORD(Approval, (), unix_account)

struct SignInRequest {
  std::string user;
  std::string password;
  std::string code;  ///< From the authenticator, or a recovery code.
};
DROVER_RECORD(SignInRequest, (), user, password, code)

struct SessionReport {
  std::string user;
  std::string token;
  TimePoint expires_at;
  bool needs_totp = false;  ///< Until they have enrolled, the session can do nothing else.
};
DROVER_RECORD(SessionReport, (), user, token, expires_at, needs_totp)

struct PasswordChange {
  std::string current_password;
  std::string password;
};
DROVER_RECORD(PasswordChange, (), current_password, password)

struct TotpEnrollment {
  std::string secret;  ///< In base 32.
  std::string uri;
  std::vector<std::string> qr_code;  ///< Of `uri`: its rows, with 1 for dark and 0 for light.
};
DROVER_RECORD(TotpEnrollment, (), secret, uri, qr_code)

struct TotpCode {
  std::string code;
};
DROVER_RECORD(TotpCode, (), code)

struct RecoveryCodes {
  std::vector<std::string> recovery_codes;
};
DROVER_RECORD(RecoveryCodes, (), recovery_codes)

}  // namespace drover
