#pragma once

#include "control/state.h"
#include "model/allotment.h"

namespace drover::control {

/// Of every workload that has a pod. Its cost does not depend on how many are pending.
Allotments allotments_of(const State& state, const Config& config);

}  // namespace drover::control
