#pragma once

#include "control/inquiry.h"

namespace drover::control {

/// What the workload would be after a JSON merge patch of its spec; an error if that is refused.
using Reviser = std::function<Result<WorkloadHeader>(const Value& patch)>;

/// Changes to a workload that waits, each of which starts it when tried on the scheduler.
std::vector<Suggestion> suggest_changes(const Inquiry& inquiry,
                                        const std::optional<scheduler::Obstacle>& obstacle,
                                        const Config& config, const Reviser& revise);

}  // namespace drover::control
