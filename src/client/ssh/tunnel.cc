#include "client/ssh/tunnel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>
#include <thread>

#include "client/ssh/connection.h"
#include "client/ssh/protocol.h"
#include "net/server.h"
#include "net/tcp.h"
#include "os/file.h"

namespace drover::client::ssh {
namespace {

void copy_to_end(const Fd& from, const Fd& to) {
  std::array<char, 65536> buffer;
  for (;;) {
    const std::string_view bytes = os::read_some(from.get(), buffer).value_or("");
    if (bytes.empty()) break;
    if (send_all(to.get(), bytes)) continue;
    ::shutdown(from.get(), SHUT_RD);
    break;
  }
  ::shutdown(to.get(), SHUT_WR);
}

/// On threads that end with the connection, or with the program.
Result<> join_sockets(Fd near, Fd far) {
  const auto ends = std::make_shared<std::pair<Fd, Fd>>(std::move(near), std::move(far));
  try {
    std::thread([ends] { copy_to_end(ends->first, ends->second); }).detach();
    std::thread([ends] { copy_to_end(ends->second, ends->first); }).detach();
    return {};
  } catch (const std::system_error& error) {
    ::shutdown(ends->first.get(), SHUT_RDWR);
    return fail_errno("cannot start a thread", error.code().value());
  }
}

Result<> admit(const SshTarget& target, const Entrance& entrance) {
  Fd near(::accept4(entrance.listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!near && (errno == EAGAIN || errno == ECONNABORTED)) return {};
  if (!near) return fail_errno("cannot accept a connection");
  net::tune_tcp(near.get());
  // Never the server's socket: there, whoever can reach this port would be taken for the person.
  Fd far = entrance.remote_port ? TRY(connect_to_port(target, *entrance.remote_port))
                                : TRY(connect_to_listener(target)).connection;
  return join_sockets(std::move(near), std::move(far));
}

}  // namespace

Result<Entrance> open_entrance(std::uint16_t port, std::optional<std::uint16_t> remote_port) {
  Fd listener = TRY(net::listen_tcp({"127.0.0.1", port}));
  net::HostPort address = TRY(net::local_address(listener.get()));
  return Entrance{std::move(listener), std::move(address), remote_port};
}

Failure serve_tunnel(const SshTarget& target, const std::vector<Entrance>& entrances,
                     const std::function<void(const Error&)>& warn) {
  std::vector<pollfd> watched;
  watched.reserve(entrances.size());
  for (const Entrance& entrance : entrances) watched.push_back({entrance.listener.get(), POLLIN});
  for (std::string last_problem;;) {
    if (::poll(watched.data(), watched.size(), -1) < 0) continue;
    for (std::size_t i = 0; i < entrances.size(); ++i) {
      if (watched[i].revents == 0) continue;
      const Result<> admitted = admit(target, entrances[i]);
      if (admitted) {
        last_problem.clear();
        continue;
      }
      const Error& problem = admitted.error();
      // A page that keeps reloading must not keep failing to sign in.
      if (problem.code == ErrorCode::Unauthenticated) return fail(problem);
      if (std::exchange(last_problem, problem.message) != problem.message) warn(problem);
      std::this_thread::sleep_for(100ms);
    }
  }
}

}  // namespace drover::client::ssh
