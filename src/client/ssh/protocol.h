#pragma once

// A command reaches a server through ssh like this:
//
//   command ── socket ── carrier ── ssh ── sshd ── relay ── the server's socket, or a port
//
// All connections to one host share one carrier, and so one session of ssh. That needs no
// forwarding, stays under any MaxSessions, and runs the remote shell's start-up files once.
// A connection begins with a frame that names its end, and the relay's frame in answer.

#include <string_view>

#include "base/frame.h"
#include "base/time.h"

namespace drover::client::ssh {

/// The first arguments that make `drover` one or the other.
inline constexpr std::string_view relay_role = "ssh-relay";
inline constexpr std::string_view carrier_role = "ssh-carrier";

/// The relay's first line is the greeting and the version. What comes before is the shell's.
inline constexpr std::string_view greeting = "drover-relay-speaks-";
inline constexpr std::string_view protocol_version = "1";
inline constexpr std::string_view no_program_mark = "drover-relay-is-missing";

namespace request {
inline constexpr char socket = 's';    ///< The server's. The payload is the home, if one is given.
inline constexpr char listener = 'l';  ///< The server's TCP listener; likewise.
inline constexpr char port = 'p';      ///< The payload is a port on the host's loopback.
inline constexpr char quit = 'q';      ///< For the carrier itself, which gives no answer.
}  // namespace request

namespace answer {
inline constexpr char connected = 'y';  ///< For a listener, the payload is its URL on the host.
inline constexpr char refused = 'n';    ///< The payload is an error as the API sends it.
}  // namespace answer

/// Reads one frame and not a byte more. Nothing if the peer has closed.
Result<std::optional<Frame>> receive_frame(int socket, Duration patience);

/// False if the peer has closed.
bool send_all(int socket, std::string_view bytes);

}  // namespace drover::client::ssh
