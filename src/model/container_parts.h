#pragma once

// A spec describes containers in three places: at its top, in a role, and in `containers`.

#include "model/spec.h"

namespace drover {

namespace limits {
inline constexpr std::size_t volumes = 64;
inline constexpr std::size_t mounts = 100;         ///< Of one container.
inline constexpr std::size_t volume_files = 1000;  ///< In all of a workload's volumes.

/// With a workload's secrets, it must fit into one Secret of Kubernetes.
inline constexpr Bytes volume_contents = {700LL * 1024};
}  // namespace limits

/// What one of those places says, and no more. The spec must outlive it.
struct ContainerPart {
  std::string place;  ///< What its fields' names begin with, such as "containers[0].".
  const std::string& image;
  const Command& command;
  const std::vector<std::string>& args;
  const Environment& env;
  const Environment& secrets;
  const std::vector<VolumeMount>& mounts;
  const std::string& start_in;
};

/// The workload's own first.
std::vector<ContainerPart> container_parts(const WorkloadSpec& spec);

/// Its roles as it gives them, with nothing filled in.
const std::vector<PodRole>& given_roles(const WorkloadSpec& spec);

/// "distributed.roles[2]."
std::string place_of_role(std::size_t number);

/// The role's own, or else the workload's.
const std::string& image_of(const PodRole& role, const WorkloadSpec& spec);

/// A mount's `path` or `sub_path` without the slashes that it may end with.
std::string_view without_last_slashes(std::string_view path);

}  // namespace drover
