#include "runner/kubernetes/peers.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <nss.h>
#include <sys/socket.h>

#include <memory>

namespace drover::runner::kubernetes {
namespace {

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

constexpr timeval connect_time{.tv_sec = 5};

Result<Addresses> look_up(const std::string& host, std::uint16_t port) {
  // These two are built in. The image's nsswitch.conf may name libraries that do not fit the
  // runner.
  static const int configured = ::__nss_configure_lookup("hosts", "files dns");
  (void)configured;
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
  if (error != 0) {
    return fail(ErrorCode::Unavailable,
                formatted("cannot find {}: {}", host, ::gai_strerror(error)));
  }
  return Addresses(found, ::freeaddrinfo);
}

void set_option(const Fd& socket, int level, int name, int value) {
  ::setsockopt(socket.get(), level, name, &value, sizeof value);
}

template <class Address>
Fd listen_at(int family, const Address& address) {
  Fd socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  if (family == AF_INET6) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    return {};
  }
  return socket;
}

}  // namespace

bool resolves(const std::string& host) {
  return look_up(host, 0).has_value();
}

Result<Fd> connect_to_peer(const std::string& host, std::uint16_t port) {
  const Addresses addresses = TRY(look_up(host, port));
  Result<Fd> outcome = fail(ErrorCode::Unavailable, host + " has no address");
  for (const addrinfo* each = addresses.get(); each != nullptr; each = each->ai_next) {
    Fd socket(::socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &connect_time, sizeof connect_time);
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    // A week's run may say nothing here, and a network may forget a silent connection.
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 60);
    if (::connect(socket.get(), each->ai_addr, each->ai_addrlen) == 0) return socket;
    outcome = fail_errno("cannot connect to " + host);
  }
  return outcome;
}

Result<Fd> listen_for_peers(std::uint16_t port) {
  Fd socket = listen_at(AF_INET6, sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = htons(port)});
  if (!socket) {
    socket = listen_at(AF_INET, sockaddr_in{.sin_family = AF_INET, .sin_port = htons(port)});
  }
  if (!socket) return fail_errno(formatted("cannot listen on port {}", port));
  return socket;
}

}  // namespace drover::runner::kubernetes
