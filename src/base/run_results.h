#pragma once

#include <string>
#include <vector>

#include "base/describe.h"

namespace drover {

/// One `name<TAB>value` line of a sweep's run.
struct RunResult {
  std::string name;
  std::string value;

  bool operator==(const RunResult&) const = default;
};
DROVER_RECORD(RunResult, (), name, value)

/// In the order in which they were printed, each name once.
using RunResults = std::vector<RunResult>;

}  // namespace drover
