#pragma once

#include "api/call.h"
#include "telemetry/charts.h"

namespace drover::api {

/// How much of each of its cards it has, up to 1.
double card_share_of(const Placement& pod);

/// The part of the call's workload that has this id in its structure, with the pods that it has had
/// in any attempt. Adds to `warnings` what it leaves out.
Result<telemetry::Charted> find_charted(const Call& call, const std::string& element,
                                        std::vector<std::string>& warnings);

}  // namespace drover::api
