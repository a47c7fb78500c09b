#pragma once

// The connections that a workload has: those of its spec, or an inference workload's one.

#include "model/spec.h"

namespace drover {

std::vector<ConnectionSpec> connections_of(const WorkloadSpec& spec);

/// Where the spec says who may open each.
std::vector<Sharing*> sharings_in(WorkloadSpec& spec);

/// The key under which it does so for the one at that place of `connections_of`.
std::string field_of_connection(const WorkloadSpec& spec, std::size_t index);

}  // namespace drover
