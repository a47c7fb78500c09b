#pragma once

// A workload's connections, as it is taken in and reported on.

#include "api/call.h"
#include "model/queue_rules.h"

namespace drover::api {

/// Warns of a public one. Refuses a name that nobody has, since whoever took it would get in; but
/// not one that the revision `before` had too, if there is one.
Result<> check_sharing(const Call& call, const WorkloadSpec& spec, const WorkloadSpec* before,
                       Terms& terms);

/// Whether they have connections, and are the same but for who may open those.
bool differ_only_in_sharing(const WorkloadSpec& before, const WorkloadSpec& after);

/// Fills in `connections`. One that should have an address and has none is given one, or a warning.
void add_connections(const Call& call, WorkloadReport& report);

}  // namespace drover::api
