#pragma once

// A pod's volumes, and where its containers see them.

#include "engines/kubernetes/objects/attempt_secret.h"

namespace drover::engines::kubernetes {

/// The mounts at these paths give way to any that a fragment of a pod has there.
inline constexpr std::string_view shared_memory_dir = "/dev/shm";
inline constexpr std::string_view mpi_dir = "/etc/mpi";

/// Where the install container finds the runner's parts, each under its number.
inline constexpr std::string_view parcel_dir = "/.drover/parcel";

/// A file that the install container puts into a volume, so that the volume can be written to.
struct FileCopy {
  std::string from;
  std::string to;
  bool is_executable = false;
};

struct PodVolumes {
  std::vector<Value> volumes;
  std::vector<FileCopy> copies;

  // Mounts:
  std::vector<Value> of_install;
  std::vector<Value> of_others;  ///< What every other container has of Drover's.
  std::vector<Value> of_sources;

  /// Only what a pod needs to have the runner and its directory, which is `claim` if that is given.
  static PodVolumes bare(const RunnerParcel& runner, const std::string& claim);

  /// For one of the workload's containers, or for one that sets it up.
  [[nodiscard]] Result<Value> mounts_for(const std::vector<VolumeMount>& own,
                                         bool has_sources) const;
};

Result<PodVolumes> volumes_of(const Crew& crew, const RunnerParcel& runner, const SecretKey& plan,
                              AttemptSecret& secret);

}  // namespace drover::engines::kubernetes
