#include "runner/containers/cluster_runtime.h"

#include <algorithm>

#include "os/file.h"
#include "runner/containers/devices.h"

namespace drover::runner::containers {

bool ClusterRuntime::has_real_gpus() const {
  if (is_for_ranks() && containers().gpus_from_slurm > 0) {
    return os::exists("/proc/driver/nvidia/gpus");
  }
  return !std::ranges::all_of(granted_gpus(launch_), &protocol::GrantedGpu::is_placeholder);
}

std::vector<protocol::Mount> ClusterRuntime::mounts(const protocol::Container& container) const {
  using protocol::Mount;
  std::vector<Mount> all = mounts_of(launch_, container);
  if (is_for_ranks() && !containers().job_dir.empty()) {
    std::erase_if(all, [&](const Mount& one) { return one.source == launch_.setup->private_dir; });
  }
  return all;
}

std::unique_ptr<Runtime> make_apptainer(const protocol::Launch& launch) {
  return find_apptainer(launch);
}

std::unique_ptr<Runtime> make_pyxis(const protocol::Launch& launch) {
  return find_pyxis(launch);
}

}  // namespace drover::runner::containers
