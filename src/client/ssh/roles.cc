#include "client/ssh/roles.h"

#include <sys/prctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/text.h"
#include "client/address.h"
#include "client/refusal.h"
#include "client/ssh/multiplexer.h"
#include "client/ssh/protocol.h"
#include "net/tcp.h"
#include "os/file.h"
#include "os/machine.h"

namespace drover::client::ssh {
namespace {

using Accepted = Multiplexer::Accepted;
using Event = Multiplexer::Event;

/// Short, since every other stream waits meanwhile. Both peers are on this machine.
constexpr Duration local_patience = 2s;
constexpr Duration idle_lifetime = 10min;

Accepted connected_to(Fd socket, std::string_view detail = {}) {
  return {encode_frame(answer::connected, detail), std::move(socket)};
}

Result<Accepted> reach_port(std::string_view port) {
  const auto address = TRY(net::parse_host_port(formatted("127.0.0.1:{}", port)));
  auto socket = net::connect_tcp(address, local_patience);
  if (socket) return connected_to(std::move(*socket));
  auto by_ipv6 = net::connect_tcp({"::1", address.port}, local_patience);
  if (by_ipv6) return connected_to(std::move(*by_ipv6));
  return fail(ErrorCode::Unavailable, socket.error().message, "start what should listen there");
}

Result<Accepted> reach(char kind, std::string detail) {
  if (kind == request::port) return reach_port(detail);
  if (const char* own = std::getenv("HOME"); own != nullptr && detail.starts_with("~/")) {
    detail.replace(0, 1, own);
  }
  // Also for the listener: once the server has gone, its port may be anybody's.
  FoundServer server = TRY(find_local_server(detail));
  if (kind == request::socket) return connected_to(std::move(server.connection));
  const std::string url = TRY(listener_beside(server.address.socket));
  return connected_to(TRY(net::connect_tcp(TRY(parse_url(url)).tcp, local_patience)), url);
}

Accepted answer_request(std::string_view asked) {
  if (asked.empty()) return {};
  Result<Accepted> reached = reach(asked[0], std::string(asked.substr(1)));
  if (reached) return std::move(*reached);
  Error& error = reached.error();
  error.message = formatted("on {}, {}", this_host(), error.message);
  return {encode_frame(answer::refused, error_json(error))};
}

int relay() {
  if (!os::write_all(STDOUT_FILENO, formatted("{}{}\n", greeting, protocol_version))) return 1;
  Multiplexer wire(STDIN_FILENO, STDOUT_FILENO, answer_request);
  while (wire.turn() != Event::closed) {
  }
  return 0;
}

int carry() {
  constexpr int listener = STDOUT_FILENO;
  ::prctl(PR_SET_NAME, "drover");  // It was started as /proc/self/exe.
  Multiplexer wire(STDIN_FILENO, STDIN_FILENO);
  for (;;) {
    const Event event = wire.turn(listener, idle_lifetime);
    if (event == Event::closed || (event == Event::timed_out && wire.is_idle())) return 0;
    if (event != Event::readable) continue;
    Fd socket(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) {
      if (errno == ENOTSOCK || errno == EINVAL) return 1;
      std::this_thread::sleep_for(10ms);  // Descriptors have run out.
      continue;
    }
    const auto asked = receive_frame(socket.get(), local_patience).value_or(std::nullopt);
    if (!asked) continue;
    if (asked->channel == request::quit) {
      // Before the asker sees its connection close, so that its next one finds no carrier.
      ::close(listener);
      return 0;
    }
    wire.open(std::move(socket), asked->channel + asked->payload);
  }
}

}  // namespace

std::optional<int> run_role(int argc, char** argv) {
  if (argc != 2 || (argv[1] != relay_role && argv[1] != carrier_role)) return std::nullopt;
  std::signal(SIGPIPE, SIG_IGN);
  os::raise_descriptor_limit();
  return argv[1] == relay_role ? relay() : carry();
}

}  // namespace drover::client::ssh
