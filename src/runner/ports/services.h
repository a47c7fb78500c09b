#pragma once

// What an exec stream can be for, besides a command. Each runs in a process of the pod, on the
// host.

#include <optional>

#include "base/exec_stream.h"
#include "os/channel.h"
#include "protocol/messages.h"

namespace drover::runner::ports {

/// Carries connections to the pod's ports and sockets, until the client leaves or TERM comes.
Result<int> serve_ports(os::Channel& client, const protocol::Launch& launch);

/// The command, to be run on the host, whose standard streams are an SSH server's.
Result<std::vector<std::string>> ssh_server_command(const exec_stream::ExecStart& request,
                                                    const protocol::Launch& launch);

/// The runner's part in an SSH session; nothing if the command line is not meant for it.
std::optional<int> run_in_ssh_session(const std::vector<std::string>& words);

}  // namespace drover::runner::ports
