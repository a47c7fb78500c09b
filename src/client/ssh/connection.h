#pragma once

// Connections through the person's own ssh. Each call signs in to the host unless a connection to
// it is still open, and ssh may then prompt on the terminal.

#include <cstdint>

#include "client/address.h"

namespace drover::client::ssh {

/// On a command's first connection ssh's messages go to the terminal. Later ones may be tried again
/// and again, so they go into the error.
enum class Occasion { first, later };

/// To the server's socket, on which the caller is known by their account on the host.
Result<Fd> connect_to_server(const SshTarget& target, Occasion occasion);

struct Forwarded {
  Fd connection;
  std::string url;  ///< The listener's, as the host sees it.
};

/// To the server's TCP listener, which knows nobody without a token.
Result<Forwarded> connect_to_listener(const SshTarget& target);

/// To a port on the host's loopback.
Result<Fd> connect_to_port(const SshTarget& target, std::uint16_t port);

/// Closes what these have left open, but no master of the person's own. False if there was nothing.
bool disconnect();

}  // namespace drover::client::ssh
