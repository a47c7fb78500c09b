#pragma once

#include "model/capabilities.h"
#include "model/config.h"
#include "store/changes.h"

namespace drover::control {

struct Owner {
  std::string name;
  std::uint32_t uid = 0;
};

/// A spec that this server accepts, with its defaults filled in.
struct Submission {
  WorkloadHeader header;  ///< Without its id and time.
  store::StoredSpec spec;
  std::vector<Wait> waits;
  bool hold = false;
  bool limits_cpus = false;
};

/// Checks a spec against the configuration and the engine, and fills in its name, project and
/// queue. Whether it could ever fit is left to the control loop, which knows the nodes.
/// Gives any warnings.
Result<std::vector<std::string>> admit(WorkloadSpec& spec, const Config& config,
                                       const Capabilities& engine);

/// For a spec that was admitted, and whose dependencies name their workloads by id.
Submission submission_of(WorkloadSpec spec, const Owner& owner, std::string uuid);

/// Refuses a new revision that changes what cannot change.
Result<> check_update(const WorkloadSpec& before, const WorkloadSpec& after);

}  // namespace drover::control
