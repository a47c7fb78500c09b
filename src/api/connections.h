#pragma once

// A workload's connections, as it is taken in and reported on.

#include "api/call.h"
#include "model/queue_rules.h"

namespace drover::api {

/// Of a public one, and of names that it is shared with and that nobody has.
void warn_of_sharing(const Call& call, const WorkloadSpec& spec, Terms& terms);

/// Whether they have connections, and are the same but for who may open those.
bool differ_only_in_sharing(const WorkloadSpec& before, const WorkloadSpec& after);

/// Fills in `connections`. One that should have an address and has none is given one, or a warning.
void add_connections(const Call& call, WorkloadReport& report);

}  // namespace drover::api
