#pragma once

// From a pod's sample, which its workload may have forged, to what is stored.

#include <array>
#include <vector>

#include "protocol/samples.h"
#include "telemetry/series.h"

namespace drover::monitor {

inline constexpr std::array topics{protocol::topic::cpu,     protocol::topic::memory,
                                   protocol::topic::network, protocol::topic::gpu,
                                   protocol::topic::nvlink,  protocol::topic::profiling};

/// As engines::tamed. Besides, a time that is yet to come becomes `now`, and each GPU is there only
/// once. False if the sample as a whole is of no use.
[[nodiscard]] bool tame(protocol::Sample& sample, TimePoint now);

/// Rounded to what can be measured, which takes far less room.
std::vector<telemetry::Reading> readings_of(const protocol::Sample& sample);

}  // namespace drover::monitor
