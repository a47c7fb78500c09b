#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace drover::net {

/// Who is at the other end of a server's connection. Request says what each part means.
struct Peer {
  std::optional<std::uint32_t> uid;
  std::string network;
  std::string address;
  std::uint16_t local_port = 0;
};

/// Also tunes a TCP socket.
Peer meet_peer(int socket);

}  // namespace drover::net
