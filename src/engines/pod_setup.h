#pragma once

// A launch's set-up, on any engine that has a runner.

#include "engines/pod_environment.h"
#include "protocol/messages.h"

namespace drover::engines {

/// What only the engine knows of one pod's surroundings.
struct SetupPlace {
  std::string private_dir;  ///< From `new_private_dir`.
  std::string runner_path;
  std::string own_dir;  ///< The workload's own, which lasts until it is deleted. It is there.
  bool is_own_dir_shared = false;  ///< With a cluster, so only its owner's rights may touch it.
  std::vector<Gpu> gpus;
  bool is_on_slurm = false;
};

/// A path that nobody can guess, and so take first.
std::string new_private_dir();

/// A name for a copy of the runner that no other version of it has.
std::string name_of_runner(std::string_view program);

/// For a spec that `needs_setup`. The launch must be complete, but for `env`, its environment.
void add_setup(const AttemptView& attempt, std::size_t rank, const SetupPlace& place,
               Environment& env, protocol::Launch& launch);

// Its parts, each in a file of its own. The launch has its `setup` by then.
void add_sources(const AttemptView& attempt, std::size_t rank, const SetupPlace& place,
                 Environment& env, protocol::Launch& launch);
void add_containers(const AttemptView& attempt, std::size_t rank, const SetupPlace& place,
                    Environment& env, protocol::Launch& launch);

/// Sets when and where images are pulled, and with which keys.
void set_registries(const PodRequest& request, protocol::Containers& containers);

/// Whether any container of the pod mounts it.
bool is_mounted(const Volume& volume, const WorkloadSpec& spec);

/// A part of add_containers, once their list is made. It says where each begins, too.
void add_volumes(const PodRequest& request, const SetupPlace& place,
                 protocol::Containers& containers);

}  // namespace drover::engines
