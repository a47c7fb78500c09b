#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/consumption.h"
#include "model/resources.h"

namespace drover {

struct Gpu {
  int index = 0;  ///< Its number on the node, as nvidia-smi shows it.
  std::string model;
  std::string uuid;
  Bytes memory;
  bool placeholder = false;         ///< Configured, but not detected.
  bool foreign_process = false;     ///< In use by a process that Drover did not start.
  std::optional<int> device_minor;  ///< The N of /dev/nvidiaN.

  bool operator==(const Gpu&) const = default;
};
DROVER_RECORD(Gpu, (), index, model, uuid, memory, placeholder, foreign_process)

/// Whether one kind of limit is enforced, and by what means or why not.
struct Enforcement {
  bool enforced = false;
  std::string detail;

  bool operator==(const Enforcement&) const = default;
};

struct Enforcements {
  Enforcement cpus;
  Enforcement memory;
  Enforcement gpus;

  bool operator==(const Enforcements&) const = default;
};

/// A machine, as an engine reports it. The pool and the name together identify it.
struct Node {
  std::string pool;
  std::string name;
  Milli cpus;
  Bytes memory;
  std::vector<Gpu> gpus;
  std::int64_t most_pods = INT64_MAX;
  Enforcements limits;

  // Of a cluster's nodes:
  std::string address;         ///< If its engine knows a better one than its name.
  std::string state;           ///< In the engine's words.
  std::string outage;          ///< Why its engine starts nothing there; empty if it does.
  Resources foreign;           ///< Held by work that is not among the pool's workloads.
  bool takes_one_pod = false;  ///< Of any one run.
  bool picks_gpus = false;     ///< So only the number of a pod's GPUs is known, and not which.
  bool mixes_roles = false;    ///< Unlike pods of one run may be spread over such nodes.

  bool operator==(const Node&) const = default;
  [[nodiscard]] Resources capacity() const { return {whole(std::ssize(gpus)), cpus, memory}; }
};

/// Where a pod runs, and what it holds there.
struct Placement {
  std::string pool;
  std::string node;  ///< Empty until the engine has picked one, on a shared pool.
  Resources resources;
  std::vector<int> gpus;  ///< It has an equal part of each. None where the node picks them.
  Bytes gpu_memory;       ///< That part, if it asked by memory.

  auto operator<=>(const Placement&) const = default;
};
DROVER_RECORD(Placement, (), pool, node, resources, gpus, gpu_memory)

/// Which pods have the persistent volume that is a workload's directory on Kubernetes.
BOOST_DEFINE_ENUM_CLASS(VolumeUse, none, first_pod, every_pod)

/// Where a workload is on Kubernetes. It never moves, since its files are there.
struct KubernetesPlace {
  std::string pool;  ///< One of its pools, which all have the same cluster and storage.
  std::string namespace_;
  bool is_namespace_given = false;  ///< An administrator made it, and Drover leaves it as it is.
  VolumeUse volume = VolumeUse::none;
};
DROVER_RECORD(KubernetesPlace, (), pool, namespace_, is_namespace_given, volume)

/// What a workload that may run on a cluster takes there. It is settled at admission.
struct Handover {
  std::string shared_dir;  ///< The workDir of its pools. Empty if it can only run on this machine.
  std::string partition;   ///< Empty for the pool's own.
  std::string account;     ///< Empty for its owner's default.
  std::optional<KubernetesPlace> kubernetes;  ///< If set, the others are empty.

  [[nodiscard]] bool is_for_cluster() const { return !shared_dir.empty() || kubernetes; }

  static constexpr bool sparse = true;
};
DROVER_RECORD(Handover, (), shared_dir, partition, account, kubernetes)

/// What an engine knows of one pod of an attempt that has several.
struct PodFate {
  std::string host;  ///< The name by which the other pods reach it.
  std::optional<int> exit_code;
  bool failed_first = false;
  std::string engine_name;  ///< Of its Pod on Kubernetes.

  static constexpr bool sparse = true;
};
DROVER_RECORD(PodFate, (), host, exit_code, failed_first, engine_name)

}  // namespace drover
