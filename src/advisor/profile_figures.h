#pragma once

#include "model/profile.h"

namespace drover::advisor {

/// Works out all that follows from the points' prices, refusals and runs.
void sum_up(Profile& profile);

/// For one that is summed up. A run is taken to last as long as its point's, or else as the median
/// point's.
std::optional<TimePoint> expected_end(const Profile& profile, TimePoint now);

/// A measured point's cost, in its profile's basis.
double cost_in(CostBasis basis, const ProfilePoint& point);

}  // namespace drover::advisor
