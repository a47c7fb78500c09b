#include "gateway/access.h"

#include <algorithm>

#include "auth/people.h"
#include "model/rights.h"

namespace drover::gateway {
namespace {

Rights rights_of(const std::string& name, const Organization& organization,
                 const auth::People& people) {
  const auto user = people.known(name);
  return {organization, name,
          user && user->is_local() ? Rights::Kind::local_account : Rights::Kind::other};
}

}  // namespace

bool is_meant_for(const auth::Caller& caller, const WorkloadHeader& workload,
                  const Sharing& sharing, const Organization& organization, auth::People& people) {
  if (caller.may_act_for(workload.user) || std::ranges::count(sharing.users, caller.name) > 0) {
    return true;
  }
  if (sharing.projects.empty() || caller.name.empty()) return false;
  const std::vector<std::string> own = rights_of(caller.name, organization, people)
                                           .projects_as(ProjectRole::member)
                                           .value_or(std::vector<std::string>());
  return std::ranges::find_first_of(own, sharing.projects) != own.end();
}

Result<> check_access(const auth::Caller& caller, const WorkloadHeader& workload,
                      const Sharing& sharing, const Organization& organization,
                      auth::People& people) {
  if (caller.needs_totp) {
    return fail(ErrorCode::Forbidden, "this server requires one-time codes, and you have none yet",
                "run `drover totp enroll`");
  }
  if (caller.administrator) return {};
  if (!sharing.public_ && !is_meant_for(caller, workload, sharing, organization, people)) {
    return fail(
        ErrorCode::Forbidden, "this application is not shared with " + caller.name,
        formatted("its owner can run `drover share {} --user {}`", workload.id, caller.name));
  }
  // As for exec. Nobody is let in through an owner who would not be.
  const auto owner = people.known(workload.user);
  const bool only_views = !(owner && people.is_administrator(*owner)) &&
                          rights_of(workload.user, organization, people).only_views();
  if (!only_views && people.runs_as(workload.user, workload.uid) == workload.uid) return {};
  return fail(ErrorCode::Forbidden,
              formatted("the owner of workload {} may no longer run it", workload.id),
              "ask an administrator");
}

}  // namespace drover::gateway
