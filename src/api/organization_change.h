#pragma once

#include "api/call.h"

namespace drover::api {

/// A change of the organization that is on disk.
struct OrganizationChange {
  Organization before;
  Organization after;
  std::vector<std::string> warnings;
};

Result<OrganizationChange> change_organization(const Call& call,
                                               const std::function<Result<>(Organization&)>& edit);

/// The same, with warnings of quotas that may not be kept. Those name any project.
Result<OrganizationChange> change_quotas(const Call& call,
                                         const std::function<Result<>(Organization&)>& edit);

/// Warns of each name that has been added to a list, and is no user's or account's.
void warn_of_strangers(const Call& call, const std::vector<std::string>& before,
                       const std::vector<std::string>& after, std::vector<std::string>& warnings);

}  // namespace drover::api
