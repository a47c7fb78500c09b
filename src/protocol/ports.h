#pragma once

// The frames of an exec stream whose service is `ports`. It carries many connections, which the
// dialling end numbers. Every payload but `ready`'s begins with that number, in four bytes,
// big-endian.

#include <cstddef>
#include <string>

#include "base/describe.h"

namespace drover::protocol::ports {

inline constexpr char ready = 16;   ///< The pod's first frame. The other end sends none before it.
inline constexpr char open = 17;    ///< To the pod: a Destination.
inline constexpr char opened = 18;  ///< From the pod.
inline constexpr char data = 19;    ///< With no bytes, the end of that direction.
inline constexpr char credit = 20;  ///< Four bytes: so many more may be sent.
inline constexpr char close = 21;   ///< The end of both directions. In answer to `open`, with why.

/// In place of `opened`: the connection itself has come as a descriptor, and is not carried. A pod
/// offers this by sending a descriptor with `ready`, which arrives only if nothing relays the
/// stream.
inline constexpr char handed = 22;

/// What may be sent on a new connection before any credit.
inline constexpr std::size_t window = 512U << 10U;
inline constexpr std::size_t largest_piece = 64U << 10U;
inline constexpr std::size_t most_connections = 1024;

struct Destination {
  int port = 0;          ///< On the pod's loopback; or else
  std::string variable;  ///< the pod's variable that holds a port, or a socket's path.
  bool may_be_handed = false;
};
DROVER_RECORD(Destination, (), port, variable, may_be_handed)

}  // namespace drover::protocol::ports
