#pragma once

// Each run of an array or a sweep has an id of its own, which Slurm's commands show.

#include <cstdint>
#include <optional>
#include <vector>

#include "base/describe.h"

namespace drover {

/// The ids of runs that were added to a sweep, when those after its own block were long taken.
struct IdBlock {
  std::int64_t position = 0;  ///< Of its first run,
  std::int64_t id = 0;        ///< which has this id.
  std::int64_t count = 0;
};
DROVER_RECORD(IdBlock, (), position, id, count)

/// A workload's ids. It is submitted with one for each run, starting at its own, which as under
/// Slurm is also that of the last of those runs.
struct RunIds {
  std::int64_t workload = 0;
  std::int64_t run_count = 1;  ///< With those that were added.
  std::vector<IdBlock> added;

  [[nodiscard]] std::int64_t id_at(std::int64_t position) const;
  [[nodiscard]] std::optional<std::int64_t> position_of(std::int64_t id) const;
};

}  // namespace drover
