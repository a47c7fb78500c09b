#pragma once

// Whether work goes to a real Slurm. Each asks the server, so only a submission whose reading
// depends on the answer should. A server that cannot be asked has no Slurm pool.

#include "model/spec.h"

namespace drover::client {

bool has_slurm_pool();

/// Whether all the pools that the spec names, or else all those of its queue, are Slurm's.
bool goes_to_slurm(const WorkloadSpec& spec);

}  // namespace drover::client
