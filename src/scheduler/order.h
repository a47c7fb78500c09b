#pragma once

// The order of one project's work of one priority: by its age, put back by a patience that depends
// on the work and a delay that depends on its user. Both are bounded, so nothing waits for ever.

#include "scheduler/users.h"

namespace drover::scheduler {

/// `size` is the run's part of the cluster.
Duration patience_of(const User& user, double size, std::optional<Duration> limit);

Duration delay_of(const User& user, std::int64_t runs_waiting, const Fading& fading);

}  // namespace drover::scheduler
