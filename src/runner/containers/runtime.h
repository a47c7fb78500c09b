#pragma once

#include <memory>

#include "runner/setup.h"

namespace drover::runner::containers {

struct Invocation {
  std::vector<std::string> arguments;    ///< The first is a path.
  std::vector<std::string> environment;  ///< Of the runtime's program, not of the container.
};

/// One program that runs containers, for one pod. Each stage of the pod is another process with
/// another instance, so what must be remembered goes in the private directory.
class Runtime {
 public:
  virtual ~Runtime() = default;

  /// Makes the image ready, and refuses if the pod's GPUs cannot be passed in.
  virtual Result<> fetch(const protocol::Container& container, const TellProgress& tell) = 0;

  /// What its image runs by itself, with the container's `entry_arguments`.
  virtual Result<std::vector<std::string>> entry_point(const protocol::Container& container) = 0;

  /// Runs `program` in the container and in the foreground, in place of the entry point, with the
  /// image's own variables and none of the host's. It has the host's network, the GPUs, mounts_of
  /// and first_directory. Standard input reaches it.
  virtual Result<Invocation> invocation(const protocol::Container& container,
                                        std::vector<std::string> program) = 0;

  /// What the container's processes must have of the GPUs' variables, as "NAME=value".
  virtual std::vector<std::string> gpu_variables() = 0;

  virtual void remove_containers() = 0;
};

/// The one that the pool names, or else the first that is installed and can run the pod's images.
/// The launch must outlive it.
Result<std::unique_ptr<Runtime>> find_runtime(const protocol::Launch& launch);

/// The set-up's mounts and data sources, the container's volumes, the private directory, and the
/// runner at its own path. A directory comes before what is mounted within it.
std::vector<protocol::Mount> mounts_of(const protocol::Launch& launch,
                                       const protocol::Container& container);

/// Where the runtime is to start the container; nothing for the directory that its image names.
std::optional<std::string> first_directory(const protocol::Launch& launch,
                                           const protocol::Container& container);

/// The one among those that is the containers' HOME, unless it is there.
Result<> make_home(const protocol::Launch& launch);

// Each gives null if the program is not installed. Singularity counts as Apptainer.
std::unique_ptr<Runtime> make_apptainer(const protocol::Launch& launch);
std::unique_ptr<Runtime> make_pyxis(const protocol::Launch& launch);

}  // namespace drover::runner::containers
