#pragma once

#include "protocol/containers.h"
#include "runner/containers/docker_command_line.h"

namespace drover::runner::containers::docker_command {

using Gpus = std::vector<protocol::GrantedGpu>;

/// Removes every option that asks for GPUs, and gives those of `own` that they meant. A number
/// counts within `own`. `visible` is the pod's CUDA_VISIBLE_DEVICES, which as a list means all.
Result<Gpus> take_gpus(Options& options, const Gpus& own, std::string_view visible);

}  // namespace drover::runner::containers::docker_command
