#pragma once

// What a pod's containers get of the node, under any runtime.

#include "protocol/messages.h"

namespace drover::runner::containers {

/// The GPUs that Slurm's variables name, by number on the node or by UUID, with commas between.
std::string slurms_gpu_list(const std::vector<std::string>& environment);

/// The set-up's GPUs, or else those that Slurm's variables name in the launch's environment. Such a
/// one has no UUID unless NVIDIA's driver tells it, and is a placeholder on a node with no driver.
std::vector<protocol::GrantedGpu> granted_gpus(const protocol::Launch& launch);

/// For a container that has the devices of these GPUs alone, and so numbers them from 0.
std::vector<std::string> renumbered_gpu_variables(const std::vector<protocol::GrantedGpu>& gpus);

/// Those of /dev/infiniband that the owner may open.
std::vector<std::string> infiniband_devices();

/// The spec's shmSize, else the pod's memory limit, else half of the node's memory.
Bytes shared_memory_size(const protocol::Launch& launch);

}  // namespace drover::runner::containers
