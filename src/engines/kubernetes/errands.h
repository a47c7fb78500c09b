#pragma once

// What the engine does to an attempt's objects once they exist. Every call waits, and is safe to
// repeat.

#include "engines/kubernetes/notes.h"
#include "engines/kubernetes/pod_access.h"

namespace drover::engines::kubernetes {

/// NotFound if its anchor has gone.
Result<AttemptPlan> read_plan(const kube::Client& client, const std::string& name_space,
                              const std::string& name);

/// Whether any of its Jobs, or its Deployment, has gone or is going.
Result<bool> lacks_owner(const kube::Client& client, const AttemptPlan& plan);

/// Opens the gate of that very pod, and of none that has taken its place.
Result<> release_pod(const kube::Client& client, const AttemptPlan& plan, std::size_t rank,
                     const SeatedPod& seat);

enum class Force : std::uint8_t {
  deadline,  ///< Its kubelet stops it as for a deletion, but its status and its logs stay.
  deletion,
  erasure,  ///< Its node is not waited for.
};
Result<> stop_pod(const kube::Client& client, const std::string& name_space, const SeatedPod& seat,
                  Force force);

Result<> remove_deployment(const kube::Client& client, const AttemptPlan& plan);

/// Kubernetes then removes all that it owns.
Result<> remove_anchor(const kube::Client& client, const std::string& name_space,
                       const std::string& name);

/// Sends the inputs, if there is a directory of them, and then lets all go on together.
Result<> pass_barrier(const SharedClient& client, const std::vector<PodName>& pods,
                      const std::string& inputs, bool has_gates, const net::StopSignal& stop);

}  // namespace drover::engines::kubernetes
