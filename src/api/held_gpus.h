#pragma once

#include <optional>
#include <vector>

#include "api/call.h"
#include "model/held_gpu_report.h"

namespace drover::api {

/// Of the workloads that the caller may see, or of one of them; by workload, run and rank.
std::vector<HeldGpu> held_gpus(const Call& call, std::optional<std::int64_t> only);

}  // namespace drover::api
