#pragma once

// Submitting a profile's runs. All of one request's are made in one commit, with its receipt, so a
// crash leaves all or none.

#include "api/profile_plan.h"

namespace drover::api {

/// Gives the new profile's id. A point that is refused only now keeps the reason.
Result<std::int64_t> submit_profile(Call& call, ProfilePlan plan);

/// Submits a copy in place of each run that has ended with no time, or only of each that has
/// failed. Gives warnings of those that were refused.
Result<std::vector<std::string>> resume_profile(Call& call, const Profile& profile,
                                                bool failed_only);

}  // namespace drover::api
