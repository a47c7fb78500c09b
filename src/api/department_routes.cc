// The routes about departments, and those who have a role in one.

#include "api/organization_change.h"
#include "api/route.h"
#include "model/organization_report.h"
#include "model/reorganizing.h"

namespace drover::api {
namespace {

DepartmentReport report_of(const Call& call, const Department& department,
                           const Organization& organization) {
  DepartmentReport report{department};
  for (const Project& project : organization.projects) {
    if (project.department == department.name && call.rights.knows(project.name)) {
      report.projects.push_back(project.name);
    }
  }
  report.shares = call.services.control.ask(
      [&](const control::State& state) { return state.shares_of_department(department.name); });
  return report;
}

Result<> reply_with_department(Call& call, OrganizationChange change, const std::string& name,
                               int status = 200) {
  DepartmentReport report = report_of(call, *change.after.department(name), change.after);
  report.warnings = std::move(change.warnings);
  const Department* found = change.before.department(name);
  const Department before = found == nullptr ? Department{} : *found;
  warn_of_strangers(call, before.administrators, report.administrators, report.warnings);
  warn_of_strangers(call, before.viewers, report.viewers, report.warnings);
  return call.reply_json(to_value(report), status);
}

Result<> list(Call& call) {
  const auto organization = call.services.control.organization();
  std::vector<Department> known = organization->departments;
  std::erase_if(known,
                [&](const Department& each) { return !call.rights.knows_department(each.name); });
  const auto [items, total] = page_of(std::move(known), TRY(call.window()));
  DepartmentList found{.total = total};
  for (const Department& department : items) {
    found.departments.push_back(report_of(call, department, *organization));
  }
  return call.reply_json(to_value(found));
}

Result<> get(Call& call) {
  const auto organization = call.services.control.organization();
  const Department* department = organization->department(call.id);
  if (department != nullptr) {
    return call.reply_json(to_value(report_of(call, *department, *organization)));
  }
  std::vector<std::string> names;
  if (call.caller.administrator) names = names_in(organization->departments);
  return no_such("department", call.id, names);
}

Result<> create(Call& call) {
  const Value& patch = *TRY(call.document());
  const auto config = call.services.control.config();
  OrganizationChange change = TRY(change_quotas(call, [&](Organization& organization) {
    return create_department(organization, patch, *config);
  }));
  return reply_with_department(call, std::move(change), patch.find("name")->text, 201);
}

Result<> update(Call& call) {
  const Value& patch = *TRY(call.document());
  const auto config = call.services.control.config();
  OrganizationChange change = TRY(change_quotas(call, [&](Organization& organization) {
    return update_department(organization, call.id, patch, *config);
  }));
  return reply_with_department(call, std::move(change), call.id);
}

Result<> remove(Call& call) {
  OrganizationChange change = TRY(change_organization(
      call, [&](Organization& organization) { return delete_department(organization, call.id); }));
  return call.reply_json(to_value(
      DepartmentReport{*change.before.department(call.id), {}, {}, std::move(change.warnings)}));
}

Result<> put_member(Call& call) {
  const Value& document = *TRY(call.document());
  const auto request = TRY(from_value<RoleRequest>(document));
  OrganizationChange change = TRY(change_organization(call, [&](Organization& organization) {
    return add_to_department(organization, call.id, call.item, request.role);
  }));
  return reply_with_department(call, std::move(change), call.id);
}

Result<> delete_member(Call& call) {
  OrganizationChange change = TRY(change_organization(call, [&](Organization& organization) {
    return remove_from_department(organization, call.id, call.item);
  }));
  return reply_with_department(call, std::move(change), call.id);
}

}  // namespace

std::vector<Route> department_routes() {
  using enum Permission;
  constexpr Content department = json_of<DepartmentReport>;
  return {
      Route("GET", "/api/v1/departments", signed_in, list, "listDepartments",
            "List the caller's departments, and their projects'; to an administrator, all")
          .paged()
          .gives(json_of<DepartmentList>),
      Route("POST", "/api/v1/departments", administrator, create, "createDepartment",
            "Create a department")
          .takes(json_of<Department>)
          .gives(department, 201),
      Route("GET", "/api/v1/departments/{name}", department_viewer, get, "getDepartment",
            "Describe a department, and its share of each pool")
          .gives(department),
      Route("PATCH", "/api/v1/departments/{name}", administrator, update, "updateDepartment",
            "Change a department, by a JSON merge patch")
          .takes(json_of<Department>)
          .gives(department),
      Route("DELETE", "/api/v1/departments/{name}", administrator, remove, "deleteDepartment",
            "Delete a department that has no projects")
          .gives(department),
      Route("PUT", "/api/v1/departments/{name}/members/{user}", administrator, put_member,
            "addDepartmentMember", "Make a user an administrator or a viewer of a department")
          .takes(json_of<RoleRequest>)
          .gives(department),
      Route("DELETE", "/api/v1/departments/{name}/members/{user}", administrator, delete_member,
            "removeDepartmentMember", "Take away a user's role in a department")
          .gives(department),
  };
}

}  // namespace drover::api
