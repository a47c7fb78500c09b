#pragma once

#include "runner/setup.h"

namespace drover::runner::sources {

/// Puts each of the set-up's sources at its `path`, or checks that it is there.
Result<> fetch(const protocol::Launch& launch, const TellProgress& tell);

/// For a process that is entering a pod on the host, and is still root: gives it mounts of its own,
/// in which the read-only sources are so. Where it cannot, `fetch` has said so in the log.
void protect(const protocol::Launch& launch);

}  // namespace drover::runner::sources
