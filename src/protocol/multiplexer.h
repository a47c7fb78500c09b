#pragma once

#include <poll.h>

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "base/fd.h"
#include "base/frame.h"
#include "protocol/ports.h"

namespace drover::protocol::ports {

using ConnectionId = std::uint32_t;

/// Either end of a stream of ports.h: it carries bytes between that stream and sockets, and never
/// blocks. It holds at most a window for each socket, whatever the other end sends.
class Multiplexer {
 public:
  /// Takes the frames that are about no socket that is being carried. One of another channel than
  /// `open`, `opened`, `close` and `handed` has its whole payload. An error ends the stream.
  using Listener = std::function<Result<>(char channel, ConnectionId id, std::string_view rest)>;

  explicit Multiplexer(Listener listener) : listener_(std::move(listener)) {}

  /// In place of any earlier one, with which no number of a connection may be shared.
  void attach(Fd stream);

  /// What has arrived for the sockets is still written to them.
  void detach();
  [[nodiscard]] bool is_attached() const { return static_cast<bool>(stream_); }

  void send(char channel, std::string_view payload);
  void send(char channel, ConnectionId id, std::string_view rest);
  void carry(ConnectionId id, Fd socket);

  /// Sends a descriptor no later than the next frame.
  void enclose(Fd descriptor);
  [[nodiscard]] bool can_enclose() const;

  /// The earliest that has come and was not taken, if any.
  Fd take_enclosed();

  [[nodiscard]] std::size_t size() const { return connections_.size(); }

  /// Waits until there is something to do, one of `others` is ready, or `milliseconds` have passed
  /// (-1 for no limit), and does it. An error says why it has let go of the stream.
  Result<> step(std::vector<pollfd>& others, int milliseconds);

 private:
  struct Connection {
    Fd socket;
    std::size_t credit = window;  ///< What may still be sent.
    std::size_t owed = 0;         ///< Written to the socket, and not yet credited.
    std::string unwritten;
    bool has_read_all = false;
    bool has_received_all = false;
    bool has_written_all = false;
    bool is_deaf = false;      ///< The socket takes no more.
    bool is_orphaned = false;  ///< The other end has forgotten it.
    bool is_over = false;
  };

  [[nodiscard]] pollfd watch(const Connection& connection) const;
  void flush();
  Result<> receive();
  Result<> take(const Frame& frame);
  Result<> take_for(ConnectionId id, Connection& connection, char channel, std::string_view rest);
  void read_from(ConnectionId id, Connection& connection);
  void write_to(ConnectionId id, Connection& connection);
  bool is_finished(ConnectionId id, const Connection& connection);

  Listener listener_;
  Fd stream_;
  FrameReader reader_;
  std::size_t unparsed_ = 0;
  std::string outbox_;
  std::vector<Fd> to_enclose_;
  std::vector<Fd> enclosed_;
  std::map<ConnectionId, Connection> connections_;
  ConnectionId last_read_ = 0;
};

}  // namespace drover::protocol::ports
