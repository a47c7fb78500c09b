#pragma once

#include "model/config.h"
#include "model/people_report.h"
#include "store/database.h"

namespace drover::store {

/// A role that a user has only because of their groups.
struct GroupGrant {
  std::string project;
  ProjectRole role = ProjectRole::member;
  std::optional<ProjectRole> by_hand;  ///< What is left to them without it.

  bool operator==(const GroupGrant&) const = default;
};
DROVER_RECORD(GroupGrant, (), project, role, by_hand)

struct User : UserSettings {
  std::optional<std::uint32_t> uid;  ///< That the account had when it was mapped.
  UserState state = UserState::Active;
  TimePoint created_at;
  std::string password_hash;
  std::string totp_seed;  ///< Sealed. It counts only once `has_totp`.
  bool has_totp = false;
  std::int64_t totp_step = 0;  ///< Of the latest code that was accepted.
  std::vector<std::string> recovery_hashes;
  std::optional<OidcAccount> oidc;
  std::vector<GroupGrant> group_grants;

  /// Whether the Unix account of their name is this user on the socket.
  [[nodiscard]] bool is_local() const { return unix_account == name; }
};
DROVER_RECORD(User, (UserSettings), uid, state, created_at, password_hash, totp_seed, has_totp,
              totp_step, recovery_hashes, oidc, group_grants)

Result<std::vector<User>> load_users(Database& database);

/// Adds or replaces.
Result<> put_user(Database& database, const User& user);
Result<> remove_user(Database& database, const std::string& name);

}  // namespace drover::store
