#pragma once

#include "model/spec.h"

namespace drover {

/// What an engine can run, beyond host processes. The defaults are the local engine's.
struct Capabilities {
  bool images = false;
  bool gpu_fractions = true;
  bool unlike_roles = true;  ///< Roles whose pods differ in size.
  bool slurm_options = false;
  bool host_processes = true;  ///< Without them, it needs an image and no Unix account.
  bool kubernetes_options = false;
  std::optional<Duration> longest_grace_period;
};

/// Refuses, by its field, the first thing in a spec that the engine cannot do. `subject` is
/// blamed for what another engine could do.
Result<> check_capabilities(const WorkloadSpec& spec, const Capabilities& engine,
                            std::string_view subject = "the engine");

}  // namespace drover
