#pragma once

#include "base/fd.h"
#include "base/result.h"

namespace drover::client {

/// Whether what is sent on a TCP connection stays on this machine.
Result<bool> is_on_loopback(const Fd& connection);

}  // namespace drover::client
