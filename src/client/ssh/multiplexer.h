#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/fd.h"
#include "base/frame.h"
#include "base/time.h"

namespace drover::client::ssh {

/// Carries many sockets' bytes over one wire, with another Multiplexer at its far end. Each socket
/// has a window of its own, so one whose reader stalls holds up no other. One end opens streams,
/// and the other accepts them. The process must ignore SIGPIPE.
class Multiplexer {
 public:
  struct Accepted {
    std::string first_bytes;  ///< Sent before what the socket gives.
    Fd socket;                ///< With none, the stream ends after `first_bytes`.
  };
  using Acceptor = std::function<Accepted(std::string_view request)>;

  enum class Event { none, readable, timed_out, closed };

  /// The wire's descriptors stay the caller's, and may be the same.
  Multiplexer(int input, int output, Acceptor acceptor = {});

  void open(Fd socket, std::string_view request);
  [[nodiscard]] bool is_idle() const { return streams_.empty(); }

  /// Waits until something can move, and moves it. `readable` is about the descriptor `other`.
  Event turn(int other = -1, std::optional<Duration> patience = {});

 private:
  struct Stream {
    Fd socket;
    std::string undelivered;
    std::int64_t credit = 0;      ///< How much more the far end will take.
    std::int64_t uncredited = 0;  ///< Delivered, and not yet reported to the far end.
    bool is_read_out = false;
    bool has_last_byte = false;
    bool is_written_out = false;
  };

  void post(char kind, std::int64_t id, std::string_view bytes = {});
  bool receive();
  bool apply(const Frame& frame);
  void accept(std::int64_t id, std::string_view request);
  void collect(std::int64_t id, Stream& stream);
  void stop_collecting(std::int64_t id, Stream& stream);
  void deliver(std::int64_t id, Stream& stream);

  int input_;
  int output_;
  Acceptor acceptor_;
  FrameReader reader_;
  std::string outbox_;
  std::map<std::int64_t, Stream> streams_;
  std::int64_t last_id_ = 0;
};

}  // namespace drover::client::ssh
