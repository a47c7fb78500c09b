#pragma once

#include "api/call.h"

namespace drover::api {

/// For control::admit: the policies of the spec's software entry and of its project. Empty if
/// there can be none.
Result<control::OrderPools> policies_for(const Call& call, const WorkloadSpec& spec);

/// Adds the names in a policy that match nothing today. `project` is empty for a software entry's.
void warn_of_policy(const Call& call, const PoolPolicy& policy, const std::string& project,
                    std::vector<std::string>& warnings);

}  // namespace drover::api
