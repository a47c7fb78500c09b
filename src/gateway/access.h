#pragma once

#include "auth/auth.h"
#include "model/workload.h"

namespace drover::gateway {

/// Whether that user is the owner, an administrator, or one with whom it is shared by name or by
/// project. A project's viewers are not: most applications can change things.
bool is_meant_for(const auth::Caller& caller, const WorkloadHeader& workload,
                  const Sharing& sharing, const Organization& organization, auth::People& people);

/// Refuses whoever may not open it. A `caller` with no name is a stranger.
Result<> check_access(const auth::Caller& caller, const WorkloadHeader& workload,
                      const Sharing& sharing, const Organization& organization,
                      auth::People& people);

}  // namespace drover::gateway
