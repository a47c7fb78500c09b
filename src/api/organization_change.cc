#include "api/organization_change.h"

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
  control::Accepted accepted =
      TRY(call.services.control.change({.apply = [&](control::State& state) {
        return state.reorganize(edit_and_record, call.caller.name);
      }}));
  change.warnings = std::move(accepted.warnings);
  return change;
}

std::vector<PoolReport> current_pools(const Call& call) {
  return call.services.control.ask([](const control::State& state) { return state.overview(); })
      .pools;
}

}  // namespace drover::api
