#pragma once

#include <sys/types.h>

#include <vector>

#include "protocol/messages.h"

namespace drover::runner {

/// Those of this process's descendants that a user's signal is for.
std::vector<pid_t> find_recipients(protocol::Recipients kind, pid_t command);

}  // namespace drover::runner
