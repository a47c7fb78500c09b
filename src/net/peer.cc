#include "net/peer.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>

#include "net/server.h"
#include "net/tcp.h"

namespace drover::net {
namespace {

/// The caller's account on a Unix socket. Any other socket is TCP, and is tuned as such.
std::optional<std::uint32_t> account_of(int socket) {
  int domain = 0;
  socklen_t size = sizeof domain;
  if (::getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &domain, &size) != 0 || domain != AF_UNIX) {
    tune_tcp(socket);
    return std::nullopt;
  }
  ucred peer{};
  size = sizeof peer;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer.uid;
}

/// Four bytes or sixteen; none if the peer has gone.
std::string peer_bytes_of(int socket) {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  if (::getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &size) != 0) return {};
  if (peer.ss_family == AF_INET) {
    return {reinterpret_cast<const char*>(&reinterpret_cast<sockaddr_in*>(&peer)->sin_addr), 4};
  }
  const in6_addr* address = &reinterpret_cast<sockaddr_in6*>(&peer)->sin6_addr;
  const std::string bytes(reinterpret_cast<const char*>(address), sizeof(in6_addr));
  return IN6_IS_ADDR_V4MAPPED(address) ? bytes.substr(12) : bytes;
}

std::string address_text(const std::string& bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (!bytes.empty()) {
    ::inet_ntop(bytes.size() == 4 ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size());
  }
  return text.data();
}

}  // namespace

Peer meet_peer(int socket) {
  if (const auto uid = account_of(socket)) return {.uid = uid};
  const std::string bytes = peer_bytes_of(socket);
  return {.network = bytes.substr(0, 8),
          .address = address_text(bytes),
          .local_port = local_address(socket).value_or(HostPort{}).port};
}

}  // namespace drover::net
