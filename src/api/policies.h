#pragma once

#include "api/call.h"

namespace drover::api {

/// For control::admit: the policies of the spec's software entry and of its project. Empty if
/// there can be none.
Result<control::OrderPools> policies_for(const Call& call, const WorkloadSpec& spec);

/// Adds the names in the project's policy that match nothing today.
void warn_of_policy(const Call& call, const Project& project, std::vector<std::string>& warnings);

}  // namespace drover::api
