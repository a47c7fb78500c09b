#include "client/ssh/connection.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/text.h"
#include "base/unix_socket.h"
#include "client/refusal.h"
#include "client/ssh/master.h"
#include "client/ssh/places.h"
#include "client/ssh/protocol.h"
#include "client/ssh/session.h"
#include "os/file.h"

namespace drover::client::ssh {
namespace {

/// Longer than ssh takes to find that a connection is dead.
constexpr Duration answer_patience = 90s;

Result<Fd> reach_carrier(const SshTarget& target, const Places& places, Occasion occasion) {
  if (auto socket = connect_unix(places.carrier)) return socket;
  // Of commands that start together, one asks for the password.
  const Fd lock = TRY(os::open_file(places.lock, O_RDWR | O_CREAT));
  TEMP_FAILURE_RETRY(::flock(lock.get(), LOCK_EX));
  if (auto socket = connect_unix(places.carrier)) return socket;

  const Fd wire = TRY(
      start_relay(target, TRY(ensure_master(target, places.master, occasion == Occasion::first))));
  const Fd listener = TRY(listen_unix(places.carrier));
  TRY(start_detached("/proc/self/exe", {"drover", std::string(carrier_role)},
                     {wire.get(), listener.get()}));
  return connect_unix(places.carrier);
}

bool stop_carrier(const std::string& path) {
  const auto socket = connect_unix(path);
  if (!socket || !send_all(socket->get(), encode_frame(request::quit, {}))) return false;
  return receive_frame(socket->get(), 10s).has_value();
}

Result<Forwarded> open_stream(const SshTarget& target, char kind, std::string_view detail,
                              Occasion occasion) {
  const Places places = TRY(Places::of(target));
  // A carrier may end just as it is reached, and its master a moment later.
  for (int tries = 0; tries < 3; ++tries) {
    Fd socket = TRY(reach_carrier(target, places, occasion));
    if (!send_all(socket.get(), encode_frame(kind, detail))) continue;
    auto reply = receive_frame(socket.get(), answer_patience);
    if (!reply) {
      return fail(ErrorCode::Unavailable,
                  formatted("the connection to {} hangs: {}", target.host, reply.error().message),
                  "close it with `drover logout`, and log in again");
    }
    if (!*reply) continue;
    Frame& frame = **reply;
    if (frame.channel == answer::connected) {
      return Forwarded{std::move(socket), std::move(frame.payload)};
    }
    return fail(read_refusal(503, frame.payload));
  }
  return fail(ErrorCode::Unavailable, formatted("the connection to {} keeps closing", target.host),
              "check that your shell's start-up files there leave nothing running that prints");
}

}  // namespace

Result<Fd> connect_to_server(const SshTarget& target, Occasion occasion) {
  return TRY(open_stream(target, request::socket, target.home, occasion)).connection;
}

Result<Forwarded> connect_to_listener(const SshTarget& target) {
  return open_stream(target, request::listener, target.home, Occasion::later);
}

Result<Fd> connect_to_port(const SshTarget& target, std::uint16_t port) {
  return TRY(open_stream(target, request::port, std::to_string(port), Occasion::later)).connection;
}

bool disconnect() {
  const OpenSockets sockets = find_sockets();
  bool was_open = false;
  for (const std::string& path : sockets.carriers) was_open = stop_carrier(path) || was_open;
  for (const std::string& path : sockets.masters) was_open = stop_master(path) || was_open;
  return was_open;
}

}  // namespace drover::client::ssh
