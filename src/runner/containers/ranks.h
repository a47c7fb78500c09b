#pragma once

// MPI with an image. The pod's command is srun on the host, and each of its tasks becomes a
// container. Only the first node has a runner on Slurm, so a rank keeps nothing on its node.

#include <optional>

#include "runner/setup.h"

namespace drover::runner::containers {

/// For a set-up with a `rank`: makes the image ready for all nodes, and writes down how to start.
Result<> prepare_ranks(const protocol::Launch& launch, const TellProgress& tell);

/// The runner's parts as the launcher, and as a rank outside and inside its container. Nothing if
/// the command line is not meant for any.
std::optional<int> run_for_ranks(const std::vector<std::string>& words);

}  // namespace drover::runner::containers
