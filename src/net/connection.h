#pragma once

#include <functional>

#include "net/server.h"
#include "net/stream.h"

namespace drover::net {

/// How a connection tells its server whether it could be closed to make room.
struct Occupancy {
  std::function<void()> between_requests;

  /// False if the server has closed the connection meanwhile.
  std::function<bool()> begin_request;
};

/// Hands each request on `stream` to `handler`, until the connection is of no more use. With `tls`,
/// a request that comes without it is refused.
void serve_connection(Stream& stream, const std::optional<TlsContext>& tls, const StopSignal& stop,
                      const Server::Handler& handler, const Occupancy& occupancy);

}  // namespace drover::net
