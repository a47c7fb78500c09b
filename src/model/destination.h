#pragma once

// Whether work goes to a real Slurm, on which the meaning of a job script depends.

#include <vector>

#include "model/report.h"

namespace drover {

bool has_slurm_pool(const std::vector<PoolReport>& pools);

/// Whether all the pools that the spec names, or else all those of its queue, are Slurm's.
bool goes_to_slurm(const WorkloadSpec& spec, const std::vector<PoolReport>& pools,
                   const std::vector<QueueReport>& queues);

}  // namespace drover
