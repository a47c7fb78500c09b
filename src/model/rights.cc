#include "model/rights.h"

#include "model/roles.h"

namespace drover {

Rights::Rights(const Organization& organization, std::string user, Kind kind)
    : user_(std::move(user)), is_administrator_(kind == Kind::administrator) {
  if (is_administrator_) return;
  const std::optional<ProjectRole> highest = highest_role(organization, user_);
  only_views_ = highest == ProjectRole::viewer;
  if (!highest && kind == Kind::local_account) roles_.emplace(default_name, ProjectRole::member);
  for (const Project& project : organization.projects) {
    if (const auto role = role_in(organization, project, user_)) roles_[project.name] = *role;
    if (project.department && knows(project.name)) known_departments_.insert(*project.department);
  }
  for (const Department& department : organization.departments) {
    const std::optional<ProjectRole> role = listed_role(department, user_);
    if (role) known_departments_.insert(department.name);
    if (role == ProjectRole::administrator) administered_departments_.insert(department.name);
  }
}

bool Rights::knows(const std::string& project) const {
  return sees_into(project) || (project == default_name && !user_.empty());
}

bool Rights::sees_into(const std::string& project) const {
  return is_administrator_ || roles_.contains(project);
}

bool Rights::sees_workload(const std::string& project, const std::string& owner) const {
  return owner == user_ || sees_into(project);
}

bool Rights::administers(const std::string& project) const {
  const auto role = roles_.find(project);
  return is_administrator_ || (role != roles_.end() && role->second == ProjectRole::administrator);
}

bool Rights::knows_department(const std::string& department) const {
  return is_administrator_ || known_departments_.contains(department);
}

bool Rights::administers_department(const std::string& department) const {
  return is_administrator_ || administered_departments_.contains(department);
}

bool Rights::administers_a_department() const {
  return is_administrator_ || !administered_departments_.empty();
}

std::optional<std::vector<std::string>> Rights::projects_as(ProjectRole least) const {
  if (is_administrator_) return std::nullopt;
  std::vector<std::string> names;
  for (const auto& [project, role] : roles_) {
    if (role >= least) names.push_back(project);
  }
  return names;
}

}  // namespace drover
