#pragma once

// server.h declares the listening side.

#include "base/fd.h"
#include "base/time.h"
#include "net/http.h"

namespace drover::net {

/// Tries each address of the host, for `patience` each. Gives up once `stop` is readable.
Result<Fd> connect_tcp(const HostPort& address, Duration patience, int stop = -1);

/// Makes a connected socket send small writes at once, and notice a peer that has vanished.
void tune_tcp(int socket);

}  // namespace drover::net
