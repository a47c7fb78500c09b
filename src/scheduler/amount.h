#pragma once

#include <array>

#include "base/seconds.h"
#include "base/time.h"
#include "model/resources.h"

namespace drover::scheduler {

/// Positions in an Amount.
inline constexpr std::size_t of_gpus = 0;
inline constexpr std::size_t of_cpus = 1;
inline constexpr std::size_t of_memory = 2;
inline constexpr std::array every_resource{of_gpus, of_cpus, of_memory};

/// Resources, for the rules that treat all three alike.
using Amount = std::array<std::int64_t, every_resource.size()>;

inline Amount to_amount(const Resources& resources) {
  return {resources.gpus.count, resources.cpus.count, resources.memory.count};
}

inline Resources to_resources(const Amount& amount) {
  return {{amount[of_gpus]}, {amount[of_cpus]}, {amount[of_memory]}};
}

inline void add_to(Amount& sum, const Amount& amount, std::int64_t times = 1) {
  for (const std::size_t resource : every_resource) sum[resource] += amount[resource] * times;
}

/// The end of what has no time limit.
inline constexpr TimePoint never = TimePoint::max();

}  // namespace drover::scheduler
