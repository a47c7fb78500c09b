#pragma once

#include "protocol/messages.h"

namespace drover::runner::containers {

/// Makes the volumes that the pod's containers mount, with their files. It is the last part of the
/// set-up, since it looks at all else that is mounted.
Result<> make_volumes(const protocol::Launch& launch);

}  // namespace drover::runner::containers
