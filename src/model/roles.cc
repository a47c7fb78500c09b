#include "model/roles.h"

#include <algorithm>

namespace drover {
namespace {

bool has(const std::vector<std::string>& users, const std::string& user) {
  return std::ranges::find(users, user) != users.end();
}

void set_listed(std::vector<std::string>& users, const std::string& user, bool is_listed) {
  std::erase(users, user);
  if (is_listed) users.insert(std::ranges::lower_bound(users, user), user);
}

}  // namespace

void set_role(Project& project, const std::string& user, std::optional<ProjectRole> role) {
  set_listed(project.viewers, user, role == ProjectRole::viewer);
  set_listed(project.members, user, role >= ProjectRole::member);
  set_listed(project.administrators, user, role == ProjectRole::administrator);
}

void set_role(Department& department, const std::string& user, std::optional<ProjectRole> role) {
  set_listed(department.viewers, user, role == ProjectRole::viewer);
  set_listed(department.administrators, user, role == ProjectRole::administrator);
}

std::optional<ProjectRole> listed_role(const Project& project, const std::string& user) {
  if (has(project.administrators, user)) return ProjectRole::administrator;
  if (has(project.members, user)) return ProjectRole::member;
  if (has(project.viewers, user)) return ProjectRole::viewer;
  return std::nullopt;
}

std::optional<ProjectRole> listed_role(const Department& department, const std::string& user) {
  if (has(department.administrators, user)) return ProjectRole::administrator;
  if (has(department.viewers, user)) return ProjectRole::viewer;
  return std::nullopt;
}

std::optional<ProjectRole> role_in(const Organization& organization, const Project& project,
                                   const std::string& user) {
  const Department* department =
      project.department ? organization.department(*project.department) : nullptr;
  if (department == nullptr) return listed_role(project, user);
  return std::max(listed_role(project, user), listed_role(*department, user));
}

std::optional<ProjectRole> highest_role(const Organization& organization, const std::string& user) {
  std::optional<ProjectRole> highest;
  for (const Project& project : organization.projects) {
    highest = std::max(highest, listed_role(project, user));
  }
  for (const Department& department : organization.departments) {
    highest = std::max(highest, listed_role(department, user));
  }
  return highest;
}

bool may_use(const Organization& organization, const Project& project, const std::string& user) {
  if (const auto role = role_in(organization, project, user)) return role >= ProjectRole::member;
  return project.name == default_name && highest_role(organization, user) != ProjectRole::viewer;
}

}  // namespace drover
