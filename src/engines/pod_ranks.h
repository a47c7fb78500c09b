#pragma once

#include "engines/pod_setup.h"

namespace drover::engines {

/// In place of add_containers, for a spec that `runs_ranks_in_image`. Its pods stay on the host.
void add_rank_containers(const AttemptView& attempt, std::size_t rank, const SetupPlace& place,
                         Environment& env, protocol::Launch& launch);

}  // namespace drover::engines
