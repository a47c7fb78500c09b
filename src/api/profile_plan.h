#pragma once

#include "api/call.h"
#include "model/profile.h"

namespace drover::api {

/// A profile that has not been submitted.
struct ProfilePlan {
  Profile profile;
  WorkloadSpec spec;  ///< What its points have in common.
  bool together = false;
};

/// Reads the call's ProfileRequest, and tries each point as a submission. Refuses if none passes.
Result<ProfilePlan> plan_profile(Call& call);

/// The spec of one point, to be admitted.
Result<WorkloadSpec> spec_at(const Call& call, const ProfilePlan& plan, const ProfilePoint& point);

}  // namespace drover::api
