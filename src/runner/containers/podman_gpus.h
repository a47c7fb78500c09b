#pragma once

#include "protocol/containers.h"

namespace drover::runner::containers {

/// What a node offers podman for NVIDIA's GPUs.
struct GpuSupport {
  std::vector<std::string> cdi_files;  ///< Their texts.
  std::string hooks_directory;         ///< That has NVIDIA's hook, if one does.
  std::string podman_version;          ///< Such as "4.3.1".

  static GpuSupport of_this_node(std::string podman_version);
};

/// podman's options for real GPUs. It takes Docker's --gpus too, but before 5.0 only to ignore it.
Result<std::vector<std::string>> podman_gpu_options(const std::vector<protocol::GrantedGpu>& gpus,
                                                    const GpuSupport& support);

}  // namespace drover::runner::containers
