#pragma once

// What `GET /top/gpus` answers.

#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"
#include "base/quantity.h"

namespace drover {

/// One pod's hold on one card, and its use by the latest sample. What nothing measures is null.
struct HeldGpu {
  std::int64_t workload = 0;
  std::string name;  ///< The workload's.
  std::string project;
  std::string user;
  std::string pod;
  std::string pool;
  std::string node;
  std::optional<int> index;  ///< On the node; nothing where a cluster picks the cards.
  Milli allocated;           ///< The part of the card.
  std::optional<Bytes> memory_allocated;
  std::optional<double> utilization;  ///< Percent.
  std::optional<Bytes> memory;
  std::optional<double> watts;
  std::optional<TimePoint> idle_since;  ///< Set once that is `metrics.gpuIdleAfter` ago.
};
DROVER_RECORD(HeldGpu, (), workload, name, project, user, pod, pool, node, index, allocated,
              memory_allocated, utilization, memory, watts, idle_since)

struct HeldGpuList {
  std::vector<HeldGpu> gpus;
  std::int64_t total = 0;
};
DROVER_RECORD(HeldGpuList, (), gpus, total)

}  // namespace drover
