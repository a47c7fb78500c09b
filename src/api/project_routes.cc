// The routes about projects and their members.

#include "api/access.h"
#include "api/group_roles.h"
#include "api/organization_change.h"
#include "api/policies.h"
#include "api/trial.h"
#include "auth/sign_in.h"
#include "base/text.h"
#include "model/delegation.h"
#include "model/organization_report.h"
#include "model/partitions.h"
#include "model/quota_warnings.h"
#include "model/reorganizing.h"
#include "model/site.h"
#include "store/accounting.h"

namespace drover::api {
namespace {

ProjectReport report_of(const Call& call, const Project& project) {
  return {project, call.services.control.ask([&](const control::State& state) {
            return state.shares_of_project(project.name);
          })};
}

/// One who merely may use the default project is not told who is listed in it.
ProjectReport visible_report(const Call& call, const Project& project) {
  ProjectReport report = report_of(call, project);
  if (!call.rights.sees_into(project.name)) {
    report.members = report.administrators = report.viewers = {};
  }
  return report;
}

Result<> reply_with_project(Call& call, OrganizationChange change, const std::string& name,
                            int status = 200) {
  ProjectReport report = report_of(call, *change.after.project(name));
  report.warnings = std::move(change.warnings);
  const Project* found = change.before.project(name);
  const Project before = found == nullptr ? Project{} : *found;
  warn_of_strangers(call, before.members, report.members, report.warnings);
  warn_of_strangers(call, before.viewers, report.viewers, report.warnings);
  if (report.policy && (!before.policy || to_json(*before.policy) != to_json(*report.policy))) {
    warn_of_policy(call, *report.policy, report.name, report.warnings);
  }
  if (found != nullptr && before.namespace_ != report.namespace_) {
    report.warnings.emplace_back("workloads that were submitted before stay in their namespace");
  }
  return call.reply_json(to_value(report), status);
}

Result<> list(Call& call) {
  std::vector<Project> known = call.services.control.organization()->projects;
  std::erase_if(known, [&](const Project& project) { return !call.rights.knows(project.name); });
  const auto [items, total] = page_of(std::move(known), TRY(call.window()));
  ProjectList found{.total = total};
  for (const Project& project : items) found.projects.push_back(visible_report(call, project));
  return call.reply_json(to_value(found));
}

Result<> get(Call& call) {
  const auto organization = call.services.control.organization();
  const Project* project = organization->project(call.id);
  if (project == nullptr) return no_such_project(call, call.id);
  return call.reply_json(to_value(visible_report(call, *project)));
}

std::string text_in(const Value& patch, std::string_view key) {
  const Value* value = patch.find(key);
  return value == nullptr ? "" : value->text;
}

/// Comes before the patch is read, whose errors would tell which departments exist.
Result<> check_own_department(const Call& call, const Value& patch) {
  if (call.rights.administers_department(text_in(patch, "department"))) return {};
  return fail_field("department", "it must be one that you administer",
                    "`drover whoami` shows your roles", ErrorCode::Forbidden);
}

/// A name can carry rights: to a queue, a trial, a Slurm account, or a deleted project's records.
Result<> check_name_is_unclaimed(const Call& call, const std::string& name) {
  if (name.empty() || call.rights.knows(name)) return {};
  const auto has_records = [&](store::Database& database) -> Result<bool> {
    if (TRY(store::has_entries(database, name))) return true;
    if (!TRY(store::sum_usage(database, {{UsageKey::project}, name})).empty()) return true;
    return !TRY(store::select_workloads(database, "WHERE project = ? LIMIT 1", {name})).empty();
  };
  const control::Control& control = call.services.control;
  const bool is_claimed = name.starts_with(trial_prefix) ||
                          control.organization()->project(name) != nullptr ||
                          !account_of({{.name = name}}, *control.config()).empty() ||
                          !keys_naming(*control.config(), name).empty();
  if (!is_claimed && !TRY(call.services.store.read(has_records))) return {};
  return fail_field("name", quote(name) + " is not available",
                    "choose another, or ask the server's administrator", ErrorCode::Conflict);
}

/// Refuses a change that the next news from Slurm would undo.
Result<> check_follows_account(const Project* before, const Project& after, const Config& config) {
  if (before == nullptr || !before->discovered || before->members == after.members ||
      !has_shared_partition(config)) {
    return {};
  }
  const std::string account = account_of(after, config);
  return fail(ErrorCode::Conflict,
              formatted("the members of project {} are the users of Slurm's account {}", after.name,
                        printable(account)),
              formatted("change those with sacctmgr, or make a project of your own with `drover "
                        "project create NAME --slurm-account {}`",
                        shell_quote(printable(account))));
}

/// What a project is on a cluster gives rights there.
Result<> check_keeps_standing(const Project& before, const Project& after) {
  for (const auto& [field, is_kept] :
       {std::pair{"slurmAccount", after.slurm_account == before.slurm_account},
        {"namespace", after.namespace_ == before.namespace_},
        {"podSecurity", after.pod_security == before.pod_security}}) {
    if (is_kept) continue;
    return fail_field(field, "only the server's administrator may set it", "leave it out",
                      ErrorCode::Forbidden);
  }
  return {};
}

using Edit = std::function<Result<>(Organization&)>;

/// `edit`, as far as the project's ties to clusters allow it.
Edit minding_account(const Call& call, const std::string& name, Edit edit) {
  return [&call, name, edit = std::move(edit),
          config = call.services.control.config()](Organization& organization) -> Result<> {
    const Project* found = organization.project(name);
    const auto copy = found == nullptr ? nullptr : std::make_unique<Project>(*found);
    TRY(edit(organization));
    const Project& after = *organization.project(name);
    if (!call.caller.administrator) TRY(check_keeps_standing(copy ? *copy : Project{}, after));
    return check_follows_account(copy.get(), after, *config);
  };
}

/// Keeps a department's administrator within its bounds.
Result<OrganizationChange> change_project(const Call& call, const std::string& name,
                                          const Edit& plain_edit) {
  const Edit edit = minding_account(call, name, plain_edit);
  if (call.caller.administrator) return change_quotas(call, edit);
  const auto config = call.services.control.config();
  return change_organization(call, [&](Organization& organization) -> Result<> {
    const Organization before = organization;
    TRY(edit(organization));
    return check_delegated(before, organization, name, *config);
  });
}

Result<> create(Call& call) {
  const Value& patch = *TRY(call.document());
  const std::string name = text_in(patch, "name");
  TRY(check_own_department(call, patch));
  TRY(check_name_is_unclaimed(call, name));
  const auto config = call.services.control.config();
  OrganizationChange change = TRY(change_project(call, name, [&](Organization& organization) {
    return create_project(organization, patch, *config);
  }));
  return reply_with_project(call, std::move(change), name, 201);
}

Result<> update(Call& call) {
  const Value& patch = *TRY(call.document());
  if (patch.find("department") != nullptr) TRY(check_own_department(call, patch));
  const auto config = call.services.control.config();
  OrganizationChange change = TRY(change_project(call, call.id, [&](Organization& organization) {
    return update_project(organization, call.id, patch, *config);
  }));
  return reply_with_project(call, std::move(change), call.id);
}

Result<> remove(Call& call) {
  OrganizationChange change = TRY(change_organization(
      call, [&](Organization& organization) { return delete_project(organization, call.id); }));
  ProjectReport report{*change.before.project(call.id), {}, std::move(change.warnings)};
  for (const std::string& key : keys_naming(*call.services.control.config(), call.id)) {
    report.warnings.push_back(formatted("the configuration still names {} in {}", call.id, key));
  }
  if (report.discovered && !report.members.empty() &&
      has_shared_partition(*call.services.control.config())) {
    report.warnings.emplace_back("it will be discovered again while its Slurm account has users");
  }
  return call.reply_json(to_value(report));
}

Result<> put_member(Call& call) {
  const Value& document = *TRY(call.document());
  const auto request = TRY(from_value<RoleRequest>(document));
  auto linking = call.services.sign_in.hold_linking();
  const Edit edit = minding_account(call, call.id, [&](Organization& organization) {
    return add_member(organization, call.id, call.item, request.role);
  });
  OrganizationChange change = TRY(change_organization(call, edit));
  TRY(note_role_by_hand(call, call.item, call.id, request.role));
  linking.unlock();
  return reply_with_project(call, std::move(change), call.id);
}

Result<> delete_member(Call& call) {
  const Edit edit = minding_account(call, call.id, [&](Organization& organization) {
    return remove_member(organization, call.id, call.item);
  });
  OrganizationChange change = TRY(change_organization(call, edit));
  return reply_with_project(call, std::move(change), call.id);
}

}  // namespace

std::vector<Route> project_routes() {
  using enum Permission;
  constexpr Content project = json_of<ProjectReport>;
  return {
      Route("GET", "/api/v1/projects", signed_in, list, "listProjects",
            "List the caller's projects; to an administrator, all")
          .paged()
          .gives(json_of<ProjectList>),
      Route("POST", "/api/v1/projects", department_administrator, create, "createProject",
            "Create a project")
          .takes(json_of<Project>)
          .gives(project, 201),
      Route("GET", "/api/v1/projects/{name}", project_viewer, get, "getProject",
            "Describe a project, and its share of each pool")
          .gives(project),
      Route("PATCH", "/api/v1/projects/{name}", department_administrator, update, "updateProject",
            "Change a project, by a JSON merge patch")
          .takes(json_of<Project>)
          .gives(project),
      Route("DELETE", "/api/v1/projects/{name}", department_administrator, remove, "deleteProject",
            "Delete a project that has no live workloads")
          .gives(project),
      Route("PUT", "/api/v1/projects/{name}/members/{user}", project_administrator, put_member,
            "addMember", "Give a user a role in a project; by default, at least member")
          .takes(json_of<RoleRequest>)
          .gives(project),
      Route("DELETE", "/api/v1/projects/{name}/members/{user}", project_administrator,
            delete_member, "removeMember", "Take a user out of a project; their workloads go on")
          .gives(project),
  };
}

}  // namespace drover::api
