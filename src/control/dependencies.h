#pragma once

#include "model/workload.h"

namespace drover::control {

enum class Verdict : std::uint8_t { met, waiting, never };

/// Whether `other` has had the outcome. It is null if it has been purged.
Verdict judge(Outcome outcome, const Workload* other);

/// "workload 41 to complete"
std::string describe(const Wait& wait);

}  // namespace drover::control
