#pragma once

#include "engines/local/machine.h"

namespace drover::app {

struct Detection {
  engines::local::Machine machine;
  bool has_gpu_driver = false;
  std::vector<Error> gpu_problems;
};

/// This machine with its GPUs.
Detection detect(os::CgroupParents cgroups);

}  // namespace drover::app
