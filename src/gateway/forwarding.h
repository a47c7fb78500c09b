#pragma once

#include "gateway/headers.h"
#include "net/upstreams.h"

namespace drover::gateway {

using Dial = std::function<Result<std::unique_ptr<net::Upstream>>()>;

/// What became of a request.
struct Forwarded {
  enum class End : std::uint8_t {
    answered,  ///< The client has the whole reply.
    switched,  ///< To another protocol, and that connection has ended.
    client_left,
    cut,  ///< The application or the deadline ended its reply midway.
    // With these the client has been told nothing, and `error` says why:
    undelivered,  ///< The request may still go to another application.
    unanswered,
    timed_out,
  };

  End end = End::answered;
  Error error;
  int status = 0;
  bool is_streamed = false;                    ///< Its reply came without a length.
  std::optional<net::Deadline> first_byte_at;  ///< Of the reply's body.

  [[nodiscard]] bool needs_refusal() const { return end >= End::undelivered; }
};

/// Carries a request to the application and its reply back, both at once and as they come. Once a
/// reply has begun, any failure cuts the client's connection.
Forwarded forward(net::Exchange& exchange, const Site& site, net::IdleUpstreams& idle,
                  const Dial& dial, net::Deadline deadline = net::never);

}  // namespace drover::gateway
