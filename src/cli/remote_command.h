#pragma once

#include "base/exec_stream.h"
#include "client/exec_channel.h"

namespace drover::cli {

/// Runs a command inside a pod with this program's standard streams, and returns its
/// exit status. If it has a terminal, the local one is raw meanwhile and its size is passed on.
Result<int> run_remote_command(client::ExecChannel& channel, exec_stream::ExecStart start);

}  // namespace drover::cli
