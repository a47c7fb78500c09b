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

std::vector<PoolReport> current_pools(const Call& call);

}  // namespace drover::api
