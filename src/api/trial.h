#pragma once

#include "api/call.h"

namespace drover::api {

/// What the name of a trial project begins with.
inline constexpr std::string_view trial_prefix = "trial-";

/// Gives the user the project "trial-USER" with its end and its credit, all in one commit. If they
/// have it already, nothing changes.
Result<> open_trial(const Call& call, const std::string& user, const TrialConfig& trial);

}  // namespace drover::api
