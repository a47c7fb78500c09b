#pragma once

// The ids that a real Slurm gives to the jobs of a Slurm pool, which users see too.

#include "slurm_commands/views/selection.h"

namespace drover::slurm_commands {

/// Drover's id for the workload or run whose latest attempt is that job of Slurm's. None if the
/// caller may see no such workload.
Result<std::optional<JobId>> id_for_slurms(client::Client& client, std::int64_t number);

/// As select_jobs, but an id that is no workload's is tried as Slurm's. If it is one, it is
/// replaced in `selection`.
Result<Selected> select_by_either_id(client::Client& client, Selection& selection);

}  // namespace drover::slurm_commands
