#pragma once

// A workload may be able to forge what its runner reports. These leave out each figure that cannot
// be true, and cut texts and lists short.

#include "base/consumption.h"
#include "base/run_results.h"
#include "protocol/samples.h"

namespace drover::engines {

std::optional<Consumption> tamed(std::optional<Consumption> used);
protocol::Sample tamed(protocol::Sample sample);
RunResults tamed(const RunResults& results);
std::string tamed_text(std::string_view text);

}  // namespace drover::engines
