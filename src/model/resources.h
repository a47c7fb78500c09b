#pragma once

#include <map>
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

/// The same part of each of some cards on one node: a share of it, or else some of its memory.
struct GpuSlice {
  std::int64_t cards = 0;
  Milli share;
  Bytes memory;

  auto operator<=>(const GpuSlice&) const = default;
  [[nodiscard]] bool is_whole() const { return cards == 0 || share == whole(1); }
};
DROVER_RECORD(GpuSlice, (), cards, share, memory)

/// How many of each software licence.
using Licenses = std::map<std::string, std::int64_t>;

/// "2 GPUs", "0.5 CPUs".
std::string amount_of(Milli amount, std::string_view noun);

}  // namespace drover
