#pragma once

// What `ulimit` sets. Scripts raise the stack's limit before srun, and count on their tasks
// having it.

#include <cstdint>
#include <vector>

namespace drover::slurm_commands::steps {

/// This process's, by the number of the resource; -1 for no limit.
std::vector<std::int64_t> soft_limits();

/// As far as this process's hard limits allow.
void set_soft_limits(const std::vector<std::int64_t>& limits);

}  // namespace drover::slurm_commands::steps
