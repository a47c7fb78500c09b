#include "api/user_reports.h"

#include <algorithm>

#include "auth/people.h"
#include "model/partitions.h"
#include "model/roles.h"

namespace drover::api {

UserReport report_on_user(const Call& call, const store::User& user) {
  UserReport report{user,
                    user.state,
                    user.created_at,
                    !user.password_hash.empty(),
                    user.has_totp,
                    std::ssize(user.recovery_hashes),
                    user.oidc};
  report.administrator = call.services.people.is_administrator(user);
  if (user.state == UserState::Pending) return report;
  const auto organization = call.services.control.organization();
  for (const Project& project : organization->projects) {
    if (may_use(*organization, project, user.name)) report.projects.push_back(project.name);
    if (const auto role = listed_role(project, user.name)) {
      report.roles.push_back({.project = project.name, .role = *role});
    }
  }
  for (const Department& department : organization->departments) {
    if (const auto role = listed_role(department, user.name)) {
      report.roles.push_back({.department = department.name, .role = *role});
    }
  }
  return report;
}

namespace {

UserReport report_with_warnings(const Call& call, const store::User& user,
                                std::vector<std::string> warnings) {
  auth::People& people = call.services.people;
  UserReport report = report_on_user(call, user);
  report.warnings = std::move(warnings);
  if (const auto uid = people.runs_as(user.name); !uid && user.state == UserState::Active) {
    const auto config = call.services.control.config();
    const auto usable = std::ranges::count_if(config->pools, is_of_kubernetes);
    if (usable == 0) {
      report.warnings.push_back(formatted("{}; {}", uid.error().message, uid.error().hint));
    } else if (usable < std::ssize(config->pools)) {
      report.warnings.push_back(
          formatted("{} can use only Kubernetes pools: {}", user.name, uid.error().message));
    }
  }
  if (people.has_namesake(user)) {
    report.warnings.push_back(
        formatted("the Unix account {} is not this user, and the socket refuses it", user.name));
  }
  return report;
}

}  // namespace

Result<> reply_with_user(Call& call, const store::User& user, int status,
                         std::vector<std::string> warnings) {
  return call.reply_json(to_value(report_with_warnings(call, user, std::move(warnings))), status);
}

Result<> reply_with_caller(Call& call) {
  const auth::Caller& caller = call.caller;
  const store::User user = TRY(call.services.people.find(caller.name));
  return call.reply_json(
      to_value(CallerReport{report_with_warnings(call, user, {}), caller.needs_totp,
                            caller.read_only, caller.session ? caller.session : caller.api_token}));
}

}  // namespace drover::api
