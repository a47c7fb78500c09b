#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "client/address.h"

namespace drover::client::ssh {

/// Where the server's listener is offered on this machine, if that is free.
inline constexpr std::uint16_t usual_port = 7420;

/// A port of this machine, and where it leads.
struct Entrance {
  Fd listener;
  net::HostPort address;
  std::optional<std::uint16_t> remote_port;  ///< If none, the server's TCP listener.
};

/// Listens on loopback. Port 0 takes any free one.
Result<Entrance> open_entrance(std::uint16_t port, std::optional<std::uint16_t> remote_port);

/// Carries connections until ssh cannot sign in. `warn` is told why one could not be carried,
/// unless that is why the last could not.
Failure serve_tunnel(const SshTarget& target, const std::vector<Entrance>& entrances,
                     const std::function<void(const Error&)>& warn);

}  // namespace drover::client::ssh
