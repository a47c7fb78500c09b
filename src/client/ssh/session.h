#pragma once

#include "client/address.h"
#include "client/ssh/launch.h"

namespace drover::client::ssh {

/// Runs the relay on the host, by ssh with these `arguments`. Returns its wire, read to the end of
/// its greeting.
Result<Fd> start_relay(const SshTarget& target, Words arguments);

}  // namespace drover::client::ssh
