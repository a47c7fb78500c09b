#pragma once

#include "runner/containers/runtime.h"
#include "runner/tool.h"

namespace drover::runner::containers {

/// On each container of a pod, with the pod's key as its value.
inline constexpr std::string_view pod_label = "io.drover.pod";

/// podman or Docker's client, which take much the same words, as one pod uses it. The launch must
/// outlive it. Of the launch it reads only key, uid, gid, groups, environment, limits and setup.
class Frontend {
 public:
  using Words = std::vector<std::string>;

  virtual ~Frontend() = default;
  [[nodiscard]] virtual bool is_podman() const = 0;

  /// Once in a pod, before the rest: writes the credentials and settings to the private directory,
  /// and refuses if the owner cannot use the program. Calling it again does no harm.
  virtual Result<> prepare() = 0;

  /// The program, its global options, `words`, and its whole environment, with the credentials.
  [[nodiscard]] virtual Invocation command(Words words) const = 0;

  /// For `run` and `create`: the label, cgroups and limits, /dev/shm, InfiniBand, locked memory,
  /// the owner's groups and SELinux. Not the network, the user, mounts or GPUs.
  [[nodiscard]] virtual Words pod_options() const = 0;

  /// For the same: it runs as the owner, whatever the image's USER, so files are the owner's.
  [[nodiscard]] virtual Words user_options() const = 0;

  /// For the same: these GPUs and no others. An error, with the remedy, if a real one cannot be
  /// passed in. For none, it keeps an image's NVIDIA_VISIBLE_DEVICES=all from taking effect.
  [[nodiscard]] virtual Result<Words> gpu_options(
      const std::vector<protocol::GrantedGpu>& gpus) const = 0;

  /// For the same: any path will do, commas and colons too.
  [[nodiscard]] virtual Result<Words> mount_options(const protocol::Mount& mount) const = 0;

  /// For `pull`, `run` and `login`, given the registry that is asked: whether it needs TLS.
  [[nodiscard]] virtual Words registry_options(std::string_view registry) const = 0;

  /// Those with the pod's label, running or not, and any that the owner's earlier pods have left.
  virtual void remove_containers() = 0;

  /// Makes an image that the owner has built with the program, under that name, one of those that
  /// `command` knows. Nothing happens if there is none.
  virtual void adopt_image(const std::string& /*name*/) {}

  /// Runs `command(words)` and waits for it.
  virtual Result<ToolEnd> run(Words words, const TellProgress& on_line = {}) const;
};

// Parts that the two have in common.
Frontend::Words label_options(const protocol::Launch& launch);
Frontend::Words node_options(const protocol::Launch& launch);
Frontend::Words bind_options(const protocol::Mount& mount);

/// The ids of the containers that `remove_containers` is to remove.
Frontend::Words containers_to_remove(const Frontend& frontend, const protocol::Launch& launch);

// Each gives null if the program is not installed. podman's own `docker` script is not Docker.
std::unique_ptr<Frontend> make_podman(const protocol::Launch& launch);
std::unique_ptr<Frontend> make_docker(const protocol::Launch& launch);

/// The one that the pool names, else podman, else Docker; null if there is none.
std::unique_ptr<Frontend> find_frontend(const protocol::Launch& launch);

}  // namespace drover::runner::containers
