#pragma once

#include <string>

#include "base/describe.h"
#include "base/quantity.h"

namespace drover {

/// What a pod counts for, or what a node has.
struct Resources {
  Milli gpus;
  Milli cpus;
  Bytes memory;

  auto operator<=>(const Resources&) const = default;
  Resources& operator+=(const Resources& other);
  Resources& operator-=(const Resources& other);

  [[nodiscard]] bool fits_in(const Resources& room) const {
    return gpus <= room.gpus && cpus <= room.cpus && memory <= room.memory;
  }
};
DROVER_RECORD(Resources, (), gpus, cpus, memory)

/// "2 GPUs", "0.5 CPUs".
std::string amount_of(Milli amount, std::string_view noun);

}  // namespace drover
