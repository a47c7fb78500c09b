#pragma once

#include "os/cgroup.h"
#include "protocol/messages.h"

namespace drover::runner::probes {

/// One check, in a child of the runner that it ends with status 0 if the probe passes. It enters
/// the pod, and takes as long as it takes. `output` gets a command's output, or else the fault.
[[noreturn]] void run_check(const protocol::Probe& probe, const protocol::Launch& launch,
                            const os::Cgroup& cgroup, int output);

}  // namespace drover::runner::probes
