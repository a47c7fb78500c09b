#include "net/tcp.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/text.h"
#include "net/server.h"

namespace drover::net {
namespace {

using Addresses = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

Result<Addresses> resolve(const HostPort& address) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error =
      ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &found);
  if (error != 0) {
    return fail(ErrorCode::Unavailable, formatted("cannot find the host {}: {}",
                                                  quote(address.host), ::gai_strerror(error)));
  }
  return Addresses(found, &::freeaddrinfo);
}

Fd open_socket(const addrinfo& address) {
  return Fd(::socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

void set_option(int socket, int level, int name, int value) {
  ::setsockopt(socket, level, name, &value, sizeof value);
}

/// 0, or an errno.
int connect_within(int socket, const addrinfo& address, Duration patience, int stop) {
  if (::connect(socket, address.ai_addr, address.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS) return errno;
  std::array<pollfd, 2> watched{{{socket, POLLOUT}, {stop, POLLIN}}};
  const auto ready = TEMP_FAILURE_RETRY(
      ::poll(watched.data(), watched.size(), static_cast<int>(patience.count())));
  if (ready <= 0) return ready == 0 ? ETIMEDOUT : errno;
  if (watched[0].revents == 0) return ECANCELED;
  int error = 0;
  socklen_t size = sizeof error;
  return ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

}  // namespace

Result<Fd> listen_tcp(const HostPort& address) {
  const Addresses addresses = TRY(resolve(address));
  const std::string doing = "cannot listen at " + address.text();
  int error = EADDRNOTAVAIL;
  for (const addrinfo* each = addresses.get(); each != nullptr; each = each->ai_next) {
    Fd socket = open_socket(*each);
    if (socket) set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    if (socket && ::bind(socket.get(), each->ai_addr, each->ai_addrlen) == 0 &&
        ::listen(socket.get(), SOMAXCONN) == 0) {
      return socket;
    }
    error = errno;
    if (error == EADDRINUSE) {
      return fail(ErrorCode::Conflict, doing + ": the port is in use",
                  "give another port, or port 0 for any free one");
    }
  }
  return fail_errno(doing, error);
}

Result<Fd> connect_tcp(const HostPort& address, Duration patience, int stop) {
  const Addresses addresses = TRY(resolve(address));
  int error = EADDRNOTAVAIL;
  for (const addrinfo* each = addresses.get(); each != nullptr; each = each->ai_next) {
    Fd socket = open_socket(*each);
    error = socket ? connect_within(socket.get(), *each, patience, stop) : errno;
    if (error != 0) continue;
    tune_tcp(socket.get());
    return socket;
  }
  return fail_errno("cannot connect to " + address.text(), error);
}

void tune_tcp(int socket) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
}

Result<HostPort> local_address(int socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  if (::getsockname(socket, address, &size) != 0) return fail_errno("cannot name a socket");
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (storage.ss_family == AF_UNIX ||
      ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return fail(ErrorCode::Internal, "the socket has no TCP address");
  }
  return HostPort{host.data(), static_cast<std::uint16_t>(parse_integer(port.data()).value_or(0))};
}

bool is_loopback(const HostPort& numeric_address) {
  const std::string& host = numeric_address.host;
  return host == "::1" || host.starts_with("127.") || host.starts_with("::ffff:127.");
}

}  // namespace drover::net
