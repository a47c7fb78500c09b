#include "api/organization_change.h"

#include "api/access.h"
#include "auth/people.h"
#include "base/text.h"
#include "model/quota_warnings.h"

namespace drover::api {

Result<OrganizationChange> change_organization(const Call& call,
                                               const std::function<Result<>(Organization&)>& edit) {
  OrganizationChange change;
  const auto edit_and_record = [&](Organization& organization) {
    change.before = organization;
    Result<> edited = edit(organization);
    change.after = organization;
    return edited;
  };
  control::Accepted accepted = TRY(call.commit({.apply = [&](control::State& state) {
    return state.reorganize(edit_and_record, call.caller.name);
  }}));
  change.warnings = std::move(accepted.warnings);
  return change;
}

Result<OrganizationChange> change_quotas(const Call& call,
                                         const std::function<Result<>(Organization&)>& edit) {
  OrganizationChange change = TRY(change_organization(call, edit));
  Capacities capacities;
  for (const PoolReport& pool : visible_overview(call).pools) {
    for (const NodeReport& node : pool.nodes) capacities[pool.name] += node.capacity;
  }
  std::ranges::move(quota_warnings(change.before, change.after, capacities),
                    std::back_inserter(change.warnings));
  return change;
}

void warn_of_strangers(const Call& call, const std::vector<std::string>& before,
                       const std::vector<std::string>& after, std::vector<std::string>& warnings) {
  for (const std::string& user : after) {
    if (std::ranges::count(before, user) > 0 || call.services.people.find(user)) continue;
    warnings.push_back(formatted("this server knows no account or user {}", quote(user)));
  }
}

}  // namespace drover::api
