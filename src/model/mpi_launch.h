#pragma once

// Who starts an MPI program's ranks.

#include <string_view>

#include "model/spec.h"

namespace drover {

/// Whether it calls mpirun, srun or the like itself.
bool names_mpi_launcher(std::string_view command);

/// Whether each rank is a container of the spec's image, under a launcher on the host.
bool runs_ranks_in_image(const WorkloadSpec& spec);

/// Refuses a launcher that would be shut up in one container, away from its other nodes.
Result<> check_launch_in_image(const WorkloadSpec& spec);

}  // namespace drover
