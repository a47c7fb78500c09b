#pragma once

// Which user a provider's account is. Only its issuer and subject decide that.

#include "api/call.h"
#include "oidc/claims.h"
#include "store/users.h"

namespace drover::api {

/// Finds or creates the user, brings their roles up to date, and opens a session.
Result<SessionReport> sign_in_as(const Call& call, const oidc::Identity& identity,
                                 const std::string& code);

/// With no `account`, unlinks. What an earlier account gave ends: its sessions and its groups'
/// roles.
Result<store::User> link_user(const Call& call, const std::string& name,
                              const std::optional<OidcAccount>& account);

}  // namespace drover::api
