#pragma once

#include "model/home.h"
#include "model/step.h"
#include "model/workload.h"

namespace drover::api {

/// The steps that srun has started in that attempt.
Result<std::vector<StepReport>> steps_of(const Home& home, const Workload& workload,
                                         const Run& run);

}  // namespace drover::api
