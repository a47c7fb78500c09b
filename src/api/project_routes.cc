// The routes about projects, their members, and departments.

#include <algorithm>

#include "api/organization_change.h"
#include "api/route.h"
#include "auth/people.h"
#include "base/text.h"
#include "model/organization_report.h"
#include "model/quota_warnings.h"
#include "model/reorganizing.h"

namespace drover::api {
namespace {

using control::State;

/// A member sees their own projects, and the departments that those are in.
Organization visible_organization(const Call& call) {
  Organization organization = *call.services.control.organization();
  if (call.caller.administrator) return organization;
  std::erase_if(organization.projects,
                [&](const Project& project) { return !is_member(project, call.caller.name); });
  std::erase_if(organization.departments, [&](const Department& department) {
    return std::ranges::none_of(organization.projects, [&](const Project& project) {
      return project.department == department.name;
    });
  });
  return organization;
}

ProjectReport report_of(const Call& call, const Project& project) {
  return {project, call.services.control.ask(
                       [&](const State& state) { return state.shares_of_project(project.name); })};
}

DepartmentReport report_of(const Call& call, const Department& department,
                           const Organization& organization) {
  DepartmentReport report{department};
  for (const Project& project : organization.projects) {
    if (project.department == department.name) report.projects.push_back(project.name);
  }
  report.shares = call.services.control.ask(
      [&](const State& state) { return state.shares_of_department(department.name); });
  return report;
}

/// Makes the change, and warns of quotas that may not be kept.
Result<OrganizationChange> change_quotas(const Call& call,
                                         const std::function<Result<>(Organization&)>& edit) {
  OrganizationChange change = TRY(change_organization(call, edit));
  Capacities capacities;
  for (const PoolReport& pool : current_pools(call)) {
    for (const NodeReport& node : pool.nodes) capacities[pool.name] += node.capacity;
  }
  std::ranges::move(quota_warnings(change.before, change.after, capacities),
                    std::back_inserter(change.warnings));
  return change;
}

Result<> reply_with_project(Call& call, OrganizationChange change, const std::string& name,
                            int status = 200) {
  ProjectReport report = report_of(call, *change.after.project(name));
  report.warnings = std::move(change.warnings);
  const Project* before = change.before.project(name);
  for (const std::string& user : report.members) {
    if (before != nullptr && std::ranges::count(before->members, user) > 0) continue;
    if (call.services.people.find(user)) continue;
    report.warnings.push_back(formatted("this server knows no account or user {}", quote(user)));
  }
  return call.reply_json(to_value(report), status);
}

Result<> reply_with_department(Call& call, OrganizationChange change, const std::string& name,
                               int status = 200) {
  DepartmentReport report = report_of(call, *change.after.department(name), change.after);
  report.warnings = std::move(change.warnings);
  return call.reply_json(to_value(report), status);
}

Result<> list_projects(Call& call) {
  const auto [items, total] = page_of(visible_organization(call).projects, TRY(call.window()));
  ProjectList list{.total = total};
  for (const Project& project : items) list.projects.push_back(report_of(call, project));
  return call.reply_json(to_value(list));
}

Result<> get_project(Call& call) {
  const Organization organization = visible_organization(call);
  const Project* project = organization.project(call.id);
  if (project == nullptr) return no_such("project", call.id, names_in(organization.projects));
  return call.reply_json(to_value(report_of(call, *project)));
}

Result<> post_project(Call& call) {
  const Value& patch = *TRY(call.document());
  const auto config = call.services.control.config();
  OrganizationChange change = TRY(change_quotas(call, [&](Organization& organization) {
    return create_project(organization, patch, *config);
  }));
  return reply_with_project(call, std::move(change), patch.find("name")->text, 201);
}

Result<> patch_project(Call& call) {
  const Value& patch = *TRY(call.document());
  const auto config = call.services.control.config();
  OrganizationChange change = TRY(change_quotas(call, [&](Organization& organization) {
    return update_project(organization, call.id, patch, *config);
  }));
  return reply_with_project(call, std::move(change), call.id);
}

Result<> remove_project(Call& call) {
  OrganizationChange change = TRY(change_organization(
      call, [&](Organization& organization) { return delete_project(organization, call.id); }));
  ProjectReport report{*change.before.project(call.id), {}, std::move(change.warnings)};
  for (const std::string& key : keys_naming(*call.services.control.config(), call.id)) {
    report.warnings.push_back(formatted("the configuration still names {} in {}", call.id, key));
  }
  return call.reply_json(to_value(report));
}

Result<> put_member(Call& call) {
  const Value& body = *TRY(call.document());
  if (!body.items.empty() || body.is_scalar()) {
    return fail(ErrorCode::Invalid, "this route takes no body", "leave it out");
  }
  OrganizationChange change = TRY(change_organization(call, [&](Organization& organization) {
    return add_member(organization, call.id, call.item);
  }));
  return reply_with_project(call, std::move(change), call.id);
}

Result<> delete_member(Call& call) {
  OrganizationChange change = TRY(change_organization(call, [&](Organization& organization) {
    return remove_member(organization, call.id, call.item);
  }));
  return reply_with_project(call, std::move(change), call.id);
}

Result<> list_departments(Call& call) {
  const Organization organization = visible_organization(call);
  const auto [items, total] = page_of(organization.departments, TRY(call.window()));
  DepartmentList list{.total = total};
  for (const Department& department : items) {
    list.departments.push_back(report_of(call, department, organization));
  }
  return call.reply_json(to_value(list));
}

Result<> get_department(Call& call) {
  const Organization organization = visible_organization(call);
  const Department* department = organization.department(call.id);
  if (department == nullptr) {
    return no_such("department", call.id, names_in(organization.departments));
  }
  return call.reply_json(to_value(report_of(call, *department, organization)));
}

Result<> post_department(Call& call) {
  const Value& patch = *TRY(call.document());
  const auto config = call.services.control.config();
  OrganizationChange change = TRY(change_quotas(call, [&](Organization& organization) {
    return create_department(organization, patch, *config);
  }));
  return reply_with_department(call, std::move(change), patch.find("name")->text, 201);
}

Result<> patch_department(Call& call) {
  const Value& patch = *TRY(call.document());
  const auto config = call.services.control.config();
  OrganizationChange change = TRY(change_quotas(call, [&](Organization& organization) {
    return update_department(organization, call.id, patch, *config);
  }));
  return reply_with_department(call, std::move(change), call.id);
}

Result<> remove_department(Call& call) {
  OrganizationChange change = TRY(change_organization(
      call, [&](Organization& organization) { return delete_department(organization, call.id); }));
  return call.reply_json(to_value(
      DepartmentReport{*change.before.department(call.id), {}, {}, std::move(change.warnings)}));
}

}  // namespace

std::vector<Route> project_routes() {
  using enum Permission;
  constexpr Content project = json_of<ProjectReport>;
  constexpr Content department = json_of<DepartmentReport>;
  return {
      Route("GET", "/api/v1/projects", member, list_projects, "listProjects",
            "List the caller's projects; to an administrator, all")
          .paged()
          .gives(json_of<ProjectList>),
      Route("POST", "/api/v1/projects", administrator, post_project, "createProject",
            "Create a project")
          .takes(json_of<Project>)
          .gives(project, 201),
      Route("GET", "/api/v1/projects/{name}", member, get_project, "getProject",
            "Describe one of the caller's projects, and its share of each pool")
          .gives(project),
      Route("PATCH", "/api/v1/projects/{name}", administrator, patch_project, "updateProject",
            "Change a project, by a JSON merge patch")
          .takes(json_of<Project>)
          .gives(project),
      Route("DELETE", "/api/v1/projects/{name}", administrator, remove_project, "deleteProject",
            "Delete a project that has no live workloads")
          .gives(project),
      Route("PUT", "/api/v1/projects/{name}/members/{user}", administrator, put_member, "addMember",
            "Let a user submit to a project")
          .gives(project),
      Route("DELETE", "/api/v1/projects/{name}/members/{user}", administrator, delete_member,
            "removeMember", "Take a user out of a project; their workloads go on")
          .gives(project),
      Route("GET", "/api/v1/departments", member, list_departments, "listDepartments",
            "List the departments of the caller's projects; to an administrator, all")
          .paged()
          .gives(json_of<DepartmentList>),
      Route("POST", "/api/v1/departments", administrator, post_department, "createDepartment",
            "Create a department")
          .takes(json_of<Department>)
          .gives(department, 201),
      Route("GET", "/api/v1/departments/{name}", member, get_department, "getDepartment",
            "Describe one of the caller's departments, and its share of each pool")
          .gives(department),
      Route("PATCH", "/api/v1/departments/{name}", administrator, patch_department,
            "updateDepartment", "Change a department, by a JSON merge patch")
          .takes(json_of<Department>)
          .gives(department),
      Route("DELETE", "/api/v1/departments/{name}", administrator, remove_department,
            "deleteDepartment", "Delete a department that has no projects")
          .gives(department),
  };
}

}  // namespace drover::api
