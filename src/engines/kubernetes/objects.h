#pragma once

// An attempt in Kubernetes' terms. No I/O.

#include "engines/engine.h"
#include "engines/kubernetes/attempt_plan.h"

namespace drover::engines::kubernetes {

/// The runner as a cluster keeps it: packed, in as many ConfigMaps as it takes.
struct RunnerParcel {
  std::vector<std::string> names;
  std::vector<std::string> parts;
};

/// Its names are those of no other server or version.
RunnerParcel parcel_of(std::string_view runner_program, const std::string& server);

/// What all of one server's objects have in common.
struct Maker {
  std::string server;  ///< For label::server.
  std::shared_ptr<const RunnerParcel> runner;
};

struct NewObject {
  std::string collection;  ///< The path to post it to.
  Value object;
};

struct AttemptObjects {
  AttemptPlan plan;
  std::optional<NewObject> claim;  ///< The workload's volume, which outlasts the attempt.
  NewObject anchor;
  std::vector<NewObject> parts;     ///< In order, the Jobs last. Each is to be the anchor's.
  std::vector<NewObject> services;  ///< The spec's own, which a workload's replicas share.
};

/// The same request gives the same names, so that making them twice doubles nothing.
Result<AttemptObjects> objects_of(const PodRequest& request, const PoolConfig& pool,
                                  const Maker& maker);

/// AttemptPlan::name.
std::string name_of_attempt(const std::string& key);

/// A pod that only mounts the workload's volume, and runs part::visit in its main container.
NewObject visitor_for(const RemoteWorkload& workload, const PoolConfig& pool, const Maker& maker,
                      PodSecurity level);

/// The strategic merge patch that lets a gated pod go: to its node if it has one, with its
/// annotations. It fails on a pod that has changed since.
Value release_patch(const PlannedPod& planned, const Value& pod);

}  // namespace drover::engines::kubernetes
