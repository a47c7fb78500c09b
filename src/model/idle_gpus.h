#pragma once

// A project's rule for idle GPUs. docs/idle-gpus.md describes it.

#include "model/organization.h"

namespace drover {

/// Refuses, by its field, what makes no sense.
Result<> check_idle_gpu_rule(const IdleGpuRule& rule);

/// How long a warning comes before the action, at least.
Duration notice_period_of(const IdleGpuRule& rule);

bool applies_to(const IdleGpuRule& rule, WorkloadType type);

/// "stop after 1h, with a warning 5m before".
std::string describe(const IdleGpuRule& rule);

}  // namespace drover
