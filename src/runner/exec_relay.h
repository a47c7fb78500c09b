#pragma once

#include "os/channel.h"
#include "os/signals.h"
#include "runner/exec_command.h"

namespace drover::runner {

/// Moves bytes between a client and its command until that ends. `signals` has CHLD and TERM. An
/// error means that the client has gone.
Result<exec_stream::ExecEnd> relay_exec(os::Channel& client, ExecCommand& command,
                                        os::Signals& signals, const protocol::Launch& launch);

}  // namespace drover::runner
