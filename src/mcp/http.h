#pragma once

#include "net/server.h"

namespace drover::mcp {

/// The server that has /mcp.
struct Host {
  net::Server::Handler api;
  std::function<std::string()> url;  ///< At which people reach it.
};

/// Answers a request for /mcp, by Streamable HTTP; false for any other. A tool asks `host.api` on
/// this thread and as the caller, so it needs no other connection, and has no other rights.
bool serve_http(net::Exchange& exchange, const Host& host);

}  // namespace drover::mcp
