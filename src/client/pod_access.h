#pragma once

// The calls that lead into a pod other than by a command.

#include <memory>

#include "client/exec_channel.h"
#include "client/transport.h"

namespace drover::client {

/// What is empty is the first pod, and its main container.
struct PodTarget {
  std::string workload;
  std::string pod;
  std::string container;
};

/// Its frames are those of protocol/ports.h.
Result<std::unique_ptr<ExecChannel>> open_ports(Transport& transport, const PodTarget& target);

/// Its input and output are an SSH server's.
Result<std::unique_ptr<ExecChannel>> open_ssh(Transport& transport, const PodTarget& target);

Result<> check_allows_ssh(Transport& transport);

}  // namespace drover::client
