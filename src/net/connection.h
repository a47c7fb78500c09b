#pragma once

#include <functional>

#include "net/server.h"
#include "net/stream.h"

namespace drover::net {

/// How a connection tells its server from when it could be closed to make room, which may be
/// `never`. False if the server has closed it meanwhile.
using SetClosable = std::function<bool(Deadline from)>;

/// Hands each request on `stream` to `handler`, until the connection is of no more use. With `tls`,
/// a request that comes without it is refused.
void serve_connection(Stream& stream, const std::optional<TlsContext>& tls, const StopSignal& stop,
                      const Server::Handler& handler, const SetClosable& set_closable);

}  // namespace drover::net
