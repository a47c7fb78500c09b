#pragma once

#include "model/profile.h"

namespace drover::advisor {

/// Works out all that follows from the points' prices, refusals and runs.
void sum_up(Profile& profile);

/// A measured point's cost, in its profile's basis.
double cost_in(CostBasis basis, const ProfilePoint& point);

}  // namespace drover::advisor
