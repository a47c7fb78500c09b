#pragma once

// Containers' requests and limits, and the one `resources` that a pod has in a spec.

#include <vector>

#include "formats/manifest/reading.h"

namespace drover::formats::manifest {

/// In thousandths of a CPU or GPU, or in bytes; 0 for none.
struct Amount {
  std::int64_t request = 0;
  std::int64_t limit = 0;
  Value request_source;
  Value limit_source;
};

struct ContainerResources {
  Amount cpu;
  Amount memory;
  Amount gpus;
  Value source;
  bool is_init = false;  ///< It ends before the main one starts.
};

bool asks_for_gpus(const Value& container);

/// Takes CPUs, memory and GPUs out of the container. Other resources stay, to be passed through.
Result<ContainerResources> take_resources(Reading& reading, Value& container);

/// The main container's come first. KAI's annotations for parts of GPUs are taken out.
Result<Value> resources_of_pod(Reading& reading, const std::vector<ContainerResources>& containers,
                               Value& annotations);

}  // namespace drover::formats::manifest
