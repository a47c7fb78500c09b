#pragma once

#include "os/cgroup.h"
#include "os/channel.h"
#include "protocol/messages.h"

namespace drover::runner {

/// Serves one `exec` or `shell` in a child of the runner, as a process of the pod. When the command
/// ends or the client leaves, it kills all that the command started.
[[noreturn]] void serve_exec(os::Channel client, const protocol::Launch& launch,
                             const os::Cgroup& cgroup);

}  // namespace drover::runner
