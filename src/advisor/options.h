#pragma once

// The places where a job could run, each with its figures and their sources.

#include "advisor/advisor.h"

namespace drover::advisor {

/// In grams of CO2 for a kWh.
inline constexpr double most_for_clean = 100;

/// One for each pool, in their order. Then, unless the request is for pools only, the cheapest
/// machine that holds the job for each architecture, provider, region and tier. None has scores.
std::vector<HardwareOption> options_for(const AdviceRequest& request,
                                        const std::vector<Pool>& pools, const Evidence& evidence);

/// From 0 to 100; nothing if the record is empty.
std::optional<double> maturity_of(const TrackRecord& record);

}  // namespace drover::advisor
