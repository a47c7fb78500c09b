#pragma once

#include "base/describe.h"

namespace drover {

/// What is kept of an inference workload besides its runs.
struct ServingState {
  int desired = 1;
};
DROVER_RECORD(ServingState, (), desired)

}  // namespace drover
