#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/spec.h"

namespace drover::formats::sbatch {

struct Dependencies {
  std::vector<Dependency> workloads;
  bool singleton = false;
  bool any = false;             ///< One that is met is enough.
  bool has_idle_delay = false;  ///< A +MINUTES on a kind that takes none.
};

/// Reads a value of --dependency, such as "afterok:41:42,singleton".
Result<Dependencies> parse_dependencies(std::string_view text);

}  // namespace drover::formats::sbatch
