#include "api/group_roles.h"

#include <algorithm>

#include "auth/people.h"
#include "base/log.h"
#include "model/roles.h"

namespace drover::api {
namespace {

using store::GroupGrant;
using Role = std::optional<ProjectRole>;

struct RoleChange {
  std::string project;
  Role from;
  Role to;
};

struct Plan {
  std::vector<GroupGrant> grants;
  std::vector<RoleChange> changes;
};

std::map<std::string, Role> roles_of_groups(const Config& config,
                                            const std::vector<std::string>& groups) {
  std::map<std::string, Role> roles;
  if (!config.sign_in.oidc) return roles;
  for (const GroupMapping& mapping : config.sign_in.oidc->groups) {
    if (std::ranges::count(groups, mapping.group) == 0) continue;
    Role& role = roles[mapping.project];
    role = std::max(role, Role(mapping.role));
  }
  return roles;
}

/// A role other than the one that a group gave is an administrator's doing.
Role role_by_hand(const auth::User& user, const std::string& project, Role listed) {
  for (const GroupGrant& grant : user.group_grants) {
    if (grant.project == project && grant.role == listed) return grant.by_hand;
  }
  return listed;
}

Plan plan_for(const auth::User& user, std::map<std::string, Role> mapped,
              const Organization& organization) {
  for (const GroupGrant& grant : user.group_grants) mapped.try_emplace(grant.project);
  Plan plan;
  for (const auto& [name, by_group] : mapped) {
    const Project* project = organization.project(name);
    if (project == nullptr) {
      if (by_group)
        log_warning(formatted("signIn.oidc.groups names {}, which is no project", name));
      continue;
    }
    const Role listed = listed_role(*project, user.name);
    const Role by_hand = role_by_hand(user, name, listed);
    const Role wanted = std::max(by_hand, by_group);
    if (wanted != by_hand) plan.grants.push_back({name, *wanted, by_hand});
    if (wanted != listed) plan.changes.push_back({name, listed, wanted});
  }
  return plan;
}

Result<> store_grants(const Call& call, const std::string& name,
                      const std::vector<GroupGrant>& grants) {
  TRY(call.services.people.change(name, [&](auth::User& user, store::Database& /*database*/) {
    user.group_grants = grants;
    return Result<>();
  }));
  return {};
}

Result<> apply(const Call& call, const std::string& user, const RoleChange& change) {
  const auto edit = [&](Organization& organization) -> Result<> {
    for (Project& project : organization.projects) {
      // An administrator may have been quicker.
      if (project.name != change.project || listed_role(project, user) != change.from) continue;
      set_role(project, user, change.to);
    }
    return {};
  };
  const auto entry = [&](const control::Accepted& /*accepted*/) {
    return AuditEntry{.at = now(),
                      .known_by = KnownBy::server,
                      .source = "groups",
                      .action = change.to ? "addMember" : "removeMember",
                      .object = formatted("projects/{}/members/{}", change.project, user),
                      .project = change.project,
                      .summary = change.to ? formatted("role={}", name_of(*change.to)) : ""};
  };
  control::Change step{
      .apply = [&](control::State& state) { return state.reorganize(edit, "signIn.oidc.groups"); }};
  step.audit = entry;
  TRY(call.services.control.change(std::move(step)));
  return {};
}

}  // namespace

Result<> follow_groups(const Call& call, const std::string& user,
                       const std::vector<std::string>& groups) {
  const auth::User found = TRY(call.services.people.find(user));
  const Plan plan = plan_for(found, roles_of_groups(*call.services.control.config(), groups),
                             *call.services.control.organization());
  if (plan.changes.empty() && plan.grants == found.group_grants) return {};
  // Both old and new are on disk meanwhile, so that no crash makes a group's role look hand-given.
  std::vector<GroupGrant> both = plan.grants;
  both.insert(both.end(), found.group_grants.begin(), found.group_grants.end());
  TRY(store_grants(call, user, both));
  for (const RoleChange& change : plan.changes) TRY(apply(call, user, change));
  return store_grants(call, user, plan.grants);
}

Result<> note_role_by_hand(const Call& call, const std::string& user, const std::string& project,
                           Role role) {
  const auto found = call.services.people.known(user);
  if (!found) return {};
  std::vector<GroupGrant> grants = found->group_grants;
  for (GroupGrant& grant : grants) {
    if (grant.project != project) continue;
    grant.by_hand = role ? role : std::max(grant.by_hand, Role(ProjectRole::member));
  }
  return grants == found->group_grants ? Result<>() : store_grants(call, user, grants);
}

}  // namespace drover::api
