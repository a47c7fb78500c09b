#pragma once

// Why a pod is not running yet, and whether waiting will mend that. No I/O.

#include "engines/kubernetes/mirror.h"

namespace drover::engines::kubernetes {

/// A registry, and the user's name there.
using RegistryUsers = std::map<std::string, std::string>;

struct Holdup {
  std::string message;
  bool is_final = false;
};

/// For a pod whose main container has not begun, or that has one beside it that cannot.
Holdup holdup_of_pod(const SeenPod& pod, const Events& events, const RegistryUsers& users);

/// From the events of a Job or a ReplicaSet whose pod is missing.
Holdup holdup_of_creation(const Events& events);

/// Whether a workload's owner would want to see it. The rest is routine, or the engine's own doing.
bool is_worth_telling(const SeenEvent& event);

}  // namespace drover::engines::kubernetes
