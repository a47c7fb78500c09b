#pragma once

#include "runner/containers/image_files.h"
#include "runner/containers/runtime.h"
#include "runner/tool.h"

namespace drover::runner::containers {

/// How each MPI rank gets into its container.
struct RankEntry {
  std::vector<std::string> srun_options;  ///< If srun itself can do it.
  Invocation prefix;                      ///< Or else Apptainer's `exec`, up to the image.
};

/// Apptainer or Pyxis. Their images are files, and their containers share the host's devices and
/// processes, so they can hold MPI ranks too.
class ClusterRuntime : public Runtime {
 public:
  explicit ClusterRuntime(const protocol::Launch& launch) : launch_(launch) {}

  /// After `fetch`. It needs nothing of the private directory on another node.
  virtual Result<RankEntry> rank_entry(const protocol::Container& container) = 0;

  /// The host's, since CUDA numbers the same devices.
  std::vector<std::string> gpu_variables() override {
    return {"CUDA_VISIBLE_DEVICES=" +
            value_in(launch_.environment, "CUDA_VISIBLE_DEVICES").value_or("")};
  }

  void remove_containers() override { remove_scratch(launch_); }

 protected:
  [[nodiscard]] const protocol::Launch& launch() const { return launch_; }
  [[nodiscard]] const protocol::Containers& containers() const { return launch_.setup->containers; }
  [[nodiscard]] bool is_for_ranks() const { return containers().rank.has_value(); }
  [[nodiscard]] bool has_real_gpus() const;

  /// `mounts_of`, less what another node's ranks would not find.
  [[nodiscard]] std::vector<protocol::Mount> mounts(const protocol::Container& container) const;

 private:
  const protocol::Launch& launch_;
};

// Each gives null if the program is not installed.
std::unique_ptr<ClusterRuntime> find_apptainer(const protocol::Launch& launch);
std::unique_ptr<ClusterRuntime> find_pyxis(const protocol::Launch& launch);

/// One word of Apptainer's command line.
std::string apptainer_mount_option(const protocol::Mount& mount);

}  // namespace drover::runner::containers
