#pragma once

// The other pods of an attempt, by their names in the cluster's DNS.

#include <cstdint>
#include <string>

#include "base/fd.h"
#include "base/result.h"

namespace drover::runner::kubernetes {

bool resolves(const std::string& host);

/// It gives up after some seconds.
Result<Fd> connect_to_peer(const std::string& host, std::uint16_t port);

/// On every address of the pod. It never blocks.
Result<Fd> listen_for_peers(std::uint16_t port);

}  // namespace drover::runner::kubernetes
