#pragma once

// Puts what an entry of the catalogue gives into a spec, and takes it out again.

#include <functional>
#include <string>

#include "model/software.h"

namespace drover {

/// Whether the workload's owner has a secret of that name.
using HasSecret = std::function<bool(const std::string&)>;

/// `spec`, with the version that it runs and whatever it leaves out. Its type stays, since a spec
/// cannot say that it has none. Doing it twice changes nothing.
Result<WorkloadSpec> with_software(const WorkloadSpec& spec, const Software& entry,
                                   const HasSecret& has_secret);

/// `spec`, without the values that `with_software` would fill in again.
Result<WorkloadSpec> without_software(const WorkloadSpec& spec, const Software& entry);

/// A stored spec, without what would stand in the way of the entry `next`. `previous` is the entry
/// that it was made from, or null if that has gone.
Result<WorkloadSpec> before_switch(WorkloadSpec spec, const Software* previous,
                                   const Software& next);

/// Makes a log-in use the secret that a variable now names, if the two had the same one before.
void keep_logins_in_step(const WorkloadSpec& before, WorkloadSpec& after);

/// `validate`, for a spec that its entry has nothing more to add to.
Result<> check_is_whole(WorkloadSpec spec);

}  // namespace drover
