// The pod's end of protocol/ports.h.

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <csignal>

#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"
#include "os/machine.h"
#include "os/signals.h"
#include "protocol/multiplexer.h"
#include "runner/activity.h"
#include "runner/kubernetes/container.h"
#include "runner/ports/listeners.h"
#include "runner/ports/services.h"
#include "runner/tool.h"

namespace drover::runner::ports {
namespace {

namespace frame = protocol::ports;
using protocol::ports::ConnectionId;

constexpr int socket_type = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

/// A connection to a port, which is tried on IPv4 and then on IPv6.
struct Attempt {
  std::uint16_t port = 0;
  bool may_be_handed = false;
  int family = AF_UNSPEC;
  Fd socket;
  std::optional<std::uint32_t> stranger;
};

template <class Address>
bool begin_connecting(const Fd& socket, const Address& address) {
  return ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) ==
             0 ||
         errno == EINPROGRESS;
}

Failure refusal(std::string message) {
  return fail(ErrorCode::Unavailable, std::move(message));
}

class PortServer {
 public:
  PortServer(Fd stream, const protocol::Launch& launch)
      : launch_(launch),
        own_name_(value_in(launch.environment, "USER").value_or("")),
        multiplexer_([this](char channel, ConnectionId id, std::string_view rest) {
          return hear(channel, id, rest);
        }) {
    multiplexer_.attach(std::move(stream));
    // Idleness is told by the bytes that are carried here.
    if (!launch.idle_time) {
      if (Fd offer{::socket(AF_UNIX, socket_type, 0)}) multiplexer_.enclose(std::move(offer));
    }
    multiplexer_.send(frame::ready, "");
  }

  void run() {
    for (;;) {
      std::vector<ConnectionId> ids;
      std::vector<pollfd> watched;
      ids.reserve(attempts_.size());
      watched.reserve(attempts_.size() + 1);
      for (const auto& [id, attempt] : attempts_) {
        ids.push_back(id);
        watched.push_back({attempt.socket.get(), POLLOUT, 0});
      }
      watched.push_back({signals_.fd(), POLLIN, 0});
      if (!multiplexer_.step(watched, -1) || watched.back().revents != 0) return;
      note_activity(launch_);
      for (std::size_t i = 0; i < ids.size(); ++i) {
        if (watched[i].revents == 0) continue;
        auto entry = attempts_.extract(ids[i]);
        if (!entry.empty()) answer(ids[i], finish(ids[i], std::move(entry.mapped())));
      }
    }
  }

 private:
  Result<> hear(char channel, ConnectionId id, std::string_view rest) {
    if (channel == frame::close) {
      attempts_.erase(id);
    } else if (channel == frame::open && !attempts_.contains(id)) {
      answer(id, open(id, rest));
    } else {
      return refusal("a frame out of turn");
    }
    return {};
  }

  void answer(ConnectionId id, const Result<>& outcome) {
    if (!outcome) multiplexer_.send(frame::close, id, outcome.error().message);
  }

  Result<> open(ConnectionId id, std::string_view request) {
    const auto destination = TRY(from_own_json<frame::Destination>(request));
    if (attempts_.size() + multiplexer_.size() >= frame::most_connections) {
      return refusal(formatted("the pod has {} connections", frame::most_connections));
    }
    std::int64_t port = destination.port;
    if (!destination.variable.empty()) {
      const auto value = value_in(launch_.environment, destination.variable);
      if (!value) return refusal("the pod has no variable " + quote(destination.variable));
      if (value->starts_with('/')) return open_path(id, *value);
      port = parse_integer(*value).value_or(0);
    }
    if (port < 1 || port > UINT16_MAX) return refusal("a port is a number from 1 to 65535");
    return try_next(id, {static_cast<std::uint16_t>(port), destination.may_be_handed});
  }

  Result<> open_path(ConnectionId id, const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    if (path.size() >= sizeof address.sun_path) return refusal(quote(path) + " is too long");
    path.copy(address.sun_path, path.size());
    Fd socket(::socket(AF_UNIX, socket_type, 0));
    if (!socket || !begin_connecting(socket, address)) {
      if (errno == ENOENT || errno == ECONNREFUSED) {
        return refusal("nothing listens on the pod's socket " + printable(path));
      }
      return fail_errno("cannot connect to " + printable(path));
    }
    ucred peer{};
    socklen_t size = sizeof peer;
    ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (is_foreign(peer.uid)) return refusal(quote(path) + " is another account's");
    carry(id, std::move(socket));
    return {};
  }

  /// A pod of Kubernetes has a network of its own, and its containers may have different users.
  [[nodiscard]] bool is_foreign(std::uint32_t uid) const {
    return !kubernetes::is_on_kubernetes(launch_) && is_stranger(uid, own_name_);
  }

  /// Notes it in the attempt, if so.
  bool leads_to_stranger(Attempt& attempt) const {
    const auto uid = owner_of_listener(attempt.family, attempt.port);
    if (!uid || !is_foreign(*uid)) return false;
    attempt.stranger = uid;
    return true;
  }

  Result<> try_next(ConnectionId id, Attempt attempt) {
    while (attempt.family != AF_INET6) {
      attempt.family = attempt.family == AF_UNSPEC ? AF_INET : AF_INET6;
      if (leads_to_stranger(attempt)) continue;
      attempt.socket.reset(::socket(attempt.family, socket_type, 0));
      if (!attempt.socket && attempt.family == AF_INET) return fail_errno("cannot make a socket");
      const std::uint16_t port = htons(attempt.port);
      const sockaddr_in v4{AF_INET, port, {htonl(INADDR_LOOPBACK)}};
      const sockaddr_in6 v6{AF_INET6, port, 0, in6addr_loopback};
      if (attempt.family == AF_INET ? begin_connecting(attempt.socket, v4)
                                    : begin_connecting(attempt.socket, v6)) {
        attempts_.emplace(id, std::move(attempt));
        return {};
      }
    }
    if (!attempt.stranger) {
      return refusal(formatted("nothing listens on port {} in the pod", attempt.port));
    }
    return refusal(
        formatted("port {} of the pod's node is held by another account (uid {}), so the workload "
                  "needs another port",
                  attempt.port, *attempt.stranger));
  }

  Result<> finish(ConnectionId id, Attempt attempt) {
    int error = 0;
    socklen_t size = sizeof error;
    ::getsockopt(attempt.socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    // The port may have changed hands since it was looked at.
    if (error != 0 || leads_to_stranger(attempt)) return try_next(id, std::move(attempt));
    const int on = 1;
    ::setsockopt(attempt.socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (attempt.may_be_handed && multiplexer_.can_enclose()) {
      os::set_nonblocking(attempt.socket.get(), false);
      multiplexer_.enclose(std::move(attempt.socket));
      multiplexer_.send(frame::handed, id, "");
    } else {
      carry(id, std::move(attempt.socket));
    }
    return {};
  }

  void carry(ConnectionId id, Fd socket) {
    multiplexer_.send(frame::opened, id, "");
    multiplexer_.carry(id, std::move(socket));
  }

  const protocol::Launch& launch_;
  std::string own_name_;
  os::Signals signals_{SIGTERM};
  frame::Multiplexer multiplexer_;
  std::map<ConnectionId, Attempt> attempts_;
};

}  // namespace

Result<int> serve_ports(os::Channel& client, const protocol::Launch& launch) {
  os::raise_descriptor_limit();
  Fd stream(::fcntl(client.fd(), F_DUPFD_CLOEXEC, 0));
  if (!stream) return fail_errno("cannot make a descriptor");
  PortServer(std::move(stream), launch).run();
  // A last frame could land in the middle of another, or wait for a reader while the pod ends.
  ::shutdown(client.fd(), SHUT_RDWR);
  return 0;
}

}  // namespace drover::runner::ports
