#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/messages.h"

namespace drover::runner::sampling {

/// A card that NVML lets the runner open.
struct ListedGpu {
  int index = 0;  ///< NVML's, which counts from 0 where the node's other cards are hidden.
  std::string uuid;
};

struct HeldGpu {
  int index = 0;  ///< As in a GpuSample.
  std::string uuid;
  std::optional<std::size_t> place;  ///< Among those that are listed.

  bool operator==(const HeldGpu&) const = default;
};

struct GpuChoice {
  std::vector<HeldGpu> held;
  std::string problem;  ///< A sentence, if a card of the pod's has no place.
};

/// Which cards are the pod's. With none listed, those that its plan or its engine's variables name.
GpuChoice choose_gpus(const protocol::Sampling& plan, const std::vector<std::string>& environment,
                      const std::vector<ListedGpu>& listed);

}  // namespace drover::runner::sampling
