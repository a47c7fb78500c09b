#pragma once

// A spec's own Services. Their names are the user's, so two workloads may want the same.

#include "engines/kubernetes/provision.h"

namespace drover::engines::kubernetes {

/// Makes it unless its workload has it already. One of a workload that has no attempt is taken
/// from that; any other of the name is a Conflict.
Result<> provide_service(const Cluster& cluster, const NewObject& service, bool dry_run);

}  // namespace drover::engines::kubernetes
