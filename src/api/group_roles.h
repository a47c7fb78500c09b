#pragma once

// The roles in projects that come from a provider's groups. Callers hold SignIn::hold_linking.

#include "api/call.h"

namespace drover::api {

/// In each project the user gets the higher of what their groups give and what they were given by
/// hand. With no groups, only the latter is left.
Result<> follow_groups(const Call& call, const std::string& user,
                       const std::vector<std::string>& groups);

/// Notes that an administrator has given a role, which the user may have had by a group already.
/// No `role` means at least member.
Result<> note_role_by_hand(const Call& call, const std::string& user, const std::string& project,
                           std::optional<ProjectRole> role);

}  // namespace drover::api
