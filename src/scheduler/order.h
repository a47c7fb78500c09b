#pragma once

// The order of one project's work of one priority: by its age, put back by a patience that depends
// on the work and a delay that depends on its user. Both are bounded, so nothing waits for ever.

#include "scheduler/users.h"

namespace drover::scheduler {

/// A project whose first line has started nothing for this long goes ahead of the others, whatever
/// its share, and only a quota takes back the room of a run that waited so long and is larger than
/// the share. Otherwise such a run might never gather its room, or never keep it.
inline constexpr Duration longest_stall = 24h;

/// `size` is the run's part of the cluster.
Duration patience_of(const User& user, double size, std::optional<Duration> limit);

Duration delay_of(const User& user, std::int64_t runs_waiting, const Fading& fading);

}  // namespace drover::scheduler
