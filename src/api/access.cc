#include "api/access.h"

#include "auth/people.h"
#include "base/text.h"
#include "model/reorganizing.h"

namespace drover::api {
namespace {

Rights rights_of(const Call& call) {
  using enum Rights::Kind;
  const auto organization = call.services.control.organization();
  if (call.caller.administrator) return {*organization, call.caller.name, administrator};
  const auto user = call.services.people.known(call.caller.name);
  return {*organization, call.caller.name, user && user->is_local() ? local_account : other};
}

Result<> check_is_member(const Call& call) {
  if (!call.rights.only_views()) return {};
  return fail(ErrorCode::Forbidden, "you are a viewer, who may look but not submit or change",
              "ask a project's administrator to make you a member");
}

Result<> check_owner(const Call& call, const Route& route) {
  const Workload& workload = call.subject.workload;
  if (!call.caller.may_act_for(workload.user)) {
    return fail(ErrorCode::Forbidden,
                formatted("workload {} belongs to {}", workload.id, workload.user),
                "ask its owner or an administrator");
  }
  // An external job bears the name of its Unix account, which a user here may have by chance.
  if (workload.external && !call.caller.administrator &&
      call.services.people.runs_as(call.caller.name) != workload.uid) {
    return fail(ErrorCode::Forbidden,
                formatted("workload {} belongs to a Unix account that is not yours", workload.id),
                "ask its owner or an administrator");
  }
  return route.only_reads() ? Result<>() : check_is_member(call);
}

Result<> check_knows_project(const Call& call) {
  if (call.rights.knows(call.id)) return {};
  return no_such_project(call, call.id);
}

Result<> check_administers_project(const Call& call) {
  TRY(check_knows_project(call));
  if (call.rights.administers(call.id)) return {};
  return fail(ErrorCode::Forbidden,
              formatted("only an administrator of project {} may do that", call.id),
              formatted("`drover project get {}` names any; or ask the server's", call.id));
}

Result<> check_knows_department(const Call& call) {
  if (call.rights.knows_department(call.id)) return {};
  std::vector<std::string> names = names_in(call.services.control.organization()->departments);
  std::erase_if(names,
                [&](const std::string& name) { return !call.rights.knows_department(name); });
  return no_such("department", call.id, names);
}

Result<> check_is_department_steward(const Call& call) {
  TRY(check_knows_department(call));
  if (call.rights.administers_department(call.id)) return {};
  return fail(ErrorCode::Forbidden,
              formatted("only an administrator of department {} may do that", call.id),
              formatted("`drover department get {}` names any; or ask the server's", call.id));
}

/// Of the path's project. With none in the path, of any: check_delegated then judges the change.
Result<> check_administers_department(const Call& call, const Route& route) {
  bool administers = call.rights.administers_a_department();
  if (!route.placeholders().empty()) {
    TRY(check_knows_project(call));
    const auto organization = call.services.control.organization();
    const Project* project = organization->project(call.id);
    administers = call.rights.administers_department(
        project == nullptr ? "" : project->department.value_or(""));
  }
  if (administers) return {};
  return fail(ErrorCode::Forbidden,
              "only an administrator, of the server or of the project's department, may do that",
              "ask one, or run it as the server's own account");
}

}  // namespace

Result<> authorize(Call& call, const Route& route) {
  using enum Permission;
  if (route.permission == anyone) return {};
  call.rights = rights_of(call);
  if (route.permission == administrator && !call.caller.administrator) {
    return fail(ErrorCode::Forbidden, "only an administrator may do that",
                "ask one, or run it as the server's own account");
  }
  if (route.names_workload()) {
    call.subject = TRY(call.services.store.read([&](store::Database& database) {
      return find_subject(database, call.id, scope_of(call));
    }));
  }
  switch (route.permission) {
    case member: return check_is_member(call);
    case workload_steward:
      if (call.rights.administers(call.subject.workload.project)) return {};
      return check_owner(call, route);
    case owner: return check_owner(call, route);
    case project_viewer: return check_knows_project(call);
    case project_administrator: return check_administers_project(call);
    case department_viewer: return check_knows_department(call);
    case department_administrator: return check_administers_department(call, route);
    case department_steward: return check_is_department_steward(call);
    case anyone:
    case newcomer:
    case signed_in:
    case workload_viewer:
    case administrator: break;
  }
  return {};
}

std::string_view describe(Permission permission) {
  using enum Permission;
  switch (permission) {
    case anyone: return "Needs no token.";
    case newcomer: return "For any user, even before a compulsory TOTP enrolment.";
    case signed_in: return "For any user. It shows only what they may see.";
    case member: return "For any user who is more than a viewer.";
    case workload_viewer:
      return "For the workload's owner, those with a role in its project, and administrators.";
    case workload_steward:
      return "For the workload's owner, and administrators of its project or the server.";
    case owner: return "For the workload's owner, and administrators of the server.";
    case project_viewer: return "For those with a role in the project, and administrators.";
    case project_administrator:
      return "For administrators of the project, its department or the server.";
    case department_viewer:
      return "For those with a role in the department or one of its projects, and administrators.";
    case department_administrator:
      return "For administrators of the project's department or the server.";
    case department_steward: return "For administrators of the department or the server.";
    case administrator: break;
  }
  return "For administrators of the server.";
}

store::Scope scope_of(const Call& call, ProjectRole least) {
  return {call.caller.name, call.rights.projects_as(least)};
}

std::vector<std::string> known_projects(const Call& call) {
  std::vector<std::string> names = names_in(call.services.control.organization()->projects);
  std::erase_if(names, [&](const std::string& name) { return !call.rights.knows(name); });
  return names;
}

Failure no_such_project(const Call& call, const std::string& name) {
  return no_such("project", name, known_projects(call));
}

control::Overview visible_overview(const Call& call) {
  const auto is_shown = [&](const WorkloadHeader& workload) {
    return call.rights.sees_workload(workload.project, workload.user);
  };
  return call.services.control.ask(
      [&](const control::State& state) { return state.overview(is_shown); });
}

Result<> conceal_if_hidden(const Call& call, std::string& message,
                           std::optional<std::int64_t> ahead) {
  if (!ahead || call.caller.administrator) return {};
  const auto workload = TRY(call.services.store.read(
      [&](store::Database& database) { return store::find_workload(database, *ahead); }));
  if (!workload || !call.rights.sees_workload(workload->project, workload->user)) {
    control::conceal_ahead(message, *ahead);
  }
  return {};
}

bool show_to_caller(const Call& call, QueueConfig& queue) {
  if (call.caller.administrator || (queue.users.empty() && queue.projects.empty())) return true;
  std::erase_if(queue.users, [&](const std::string& user) { return user != call.caller.name; });
  std::erase_if(queue.projects, [&](const std::string& name) { return !call.rights.knows(name); });
  return !queue.users.empty() || !queue.projects.empty();
}

}  // namespace drover::api
