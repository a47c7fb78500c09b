#pragma once

#include "model/spec.h"

namespace drover {

/// What an engine can run, beyond host processes. The defaults are the local engine's.
struct Capabilities {
  bool images = false;
  bool gpu_fractions = true;
};

/// Refuses, by its field, the first thing in a spec that the engine cannot do.
Result<> check_capabilities(const WorkloadSpec& spec, const Capabilities& engine);

}  // namespace drover
