#pragma once

#include <sys/types.h>

#include "protocol/messages.h"

namespace drover::runner {

/// Points this process's standard streams at the files that a launch names. It must already be the
/// owner, with descriptors 1 and 2 on the log.
///
/// Output belongs in the log as well, so it passes through a copier: a process of the pod that
/// ignores TERM and ends when all who write to it have gone. Returns its pid, or 0 if none is
/// needed. With `keeps_apart`, standard error never reaches standard output, even if they share a
/// file.
Result<pid_t> redirect(const protocol::Redirections& files, bool keeps_apart = false);

}  // namespace drover::runner
