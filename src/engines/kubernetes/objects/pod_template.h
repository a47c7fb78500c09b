#pragma once

#include "engines/kubernetes/objects/attempt_secret.h"
#include "protocol/containers.h"

namespace drover::engines::kubernetes {

struct CrewPods {
  Value pod;  ///< The template: `metadata` and `spec`.
  std::vector<PlannedPod> planned;
};

/// What all of an attempt's pods are made with.
struct Supplies {
  const RunnerParcel& runner;
  Value labels;
  protocol::Containers registries;
  std::string pull_secret;  ///< Its name, if there is one.
  std::string mpi_key;
};

Result<CrewPods> pods_of(const Crew& crew, const Supplies& supplies, AttemptSecret& secret);

}  // namespace drover::engines::kubernetes
