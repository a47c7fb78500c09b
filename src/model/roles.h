#pragma once

// Who is what in projects and departments. docs/people.md says what each role may do.

#include "model/organization.h"

namespace drover {

/// Replaces the role that the project itself lists the user with. With none, they are taken out.
void set_role(Project& project, const std::string& user, std::optional<ProjectRole> role);

/// The same. A department has no members but its projects', so `member` counts as none.
void set_role(Department& department, const std::string& user, std::optional<ProjectRole> role);

std::optional<ProjectRole> listed_role(const Project& project, const std::string& user);
std::optional<ProjectRole> listed_role(const Department& department, const std::string& user);

/// The higher of the roles that the project and its department list the user with.
std::optional<ProjectRole> role_in(const Organization& organization, const Project& project,
                                   const std::string& user);

/// The highest role that any project or department lists the user with.
std::optional<ProjectRole> highest_role(const Organization& organization, const std::string& user);

/// Whether the user may submit to the project without being the server's administrator. The
/// default project also takes those who have no role in it, unless all their roles are `viewer`.
bool may_use(const Organization& organization, const Project& project, const std::string& user);

}  // namespace drover
