#pragma once

#include <memory>

#include "base/fd.h"
#include "base/time.h"
#include "net/http.h"
#include "net/tls_context.h"

namespace drover::net {

struct Request {
  std::string method;
  std::string target;
  Fields headers;
  std::optional<std::uint64_t> content_length;
  std::optional<std::uint32_t> peer_uid;  ///< Known on a Unix socket.
  bool wants_websocket = false;
  std::string peer_network;  ///< Over TCP, the bytes of an IPv4 address or of an IPv6 /64.
  std::string peer_address;  ///< Over TCP, as text.
  std::uint16_t local_port = 0;
  bool has_tls = false;
  bool has_body = false;
  bool wants_upgrade = false;  ///< To any protocol.
};

class Stream;
struct Step;

/// One request and its reply. Every call blocks its connection's thread, and fails if the peer has
/// gone or the server is stopping.
class Exchange {
 public:
  virtual ~Exchange() = default;

  [[nodiscard]] virtual const Request& request() const = 0;

  /// The next bytes of the request's body; 0 at its end. The first call answers
  /// "Expect: 100-continue". A peer that sends nothing for a minute is an error.
  virtual Result<std::size_t> read_body(std::span<char> buffer) = 0;

  /// The whole reply. A client still gets it if its request's body was left unread.
  virtual Result<> respond(int status, const Fields& headers, std::string_view body) = 0;

  /// Begins a reply whose body follows by `write`. Unless `finish` is called the connection is
  /// cut, so that the client can tell a part from the whole. A reader may stall for any time.
  virtual Result<> begin(int status, const Fields& headers) = 0;
  virtual Result<> write(std::string_view bytes) = 0;
  virtual Result<> finish() = 0;

  /// Whether a handler that is waiting for something should give up. Does not block.
  [[nodiscard]] virtual bool abandoned() = 0;

  /// Ends the connection, so that the handler's calls fail. Any thread may call this one.
  virtual void cut() = 0;

  /// Accepts the WebSocket, then relays its binary messages to and from `frames`, a stream socket
  /// that carries them as in base/frame.h. Returns when either side has closed. The peer's first
  /// message is passed on only if `admit_first`, where it is given, succeeds.
  virtual Result<> relay_websocket(
      Fd frames, const std::function<Result<>(std::string_view message)>& admit_first = {}) = 0;

  // For a proxy, which serves two peers on one thread.

  /// As `read_body`, but it does not block.
  virtual Result<Step> read_body_some(std::span<char> buffer) = 0;

  /// Waits for `events` of the peer or `other_events` of another socket, and gives those that the
  /// other has. Fails if the peer has finished while nothing is awaited of it.
  virtual Result<short> await(short events, int other, short other_events,
                              std::optional<Duration> patience = {}) = 0;

  /// As `begin`, with the body's length if that is known, and its first bytes.
  virtual Result<> begin_with(int status, const Fields& headers,
                              std::optional<std::uint64_t> length, std::string_view first) = 0;

  /// Answers 101, and carries bytes to and from `other` until both have finished. `unread` has
  /// come from there already.
  virtual Result<> switch_protocols(const Fields& headers, Stream& other,
                                    std::string_view unread) = 0;
};

/// Listens on TCP. Port 0 takes any free one. A port that is in use is a Conflict.
Result<Fd> listen_tcp(const HostPort& address);

/// The numeric address that a TCP socket is bound to.
Result<HostPort> local_address(int socket);
bool is_loopback(const HostPort& numeric_address);

/// An HTTP/1.1 server with a thread for each connection, so that handlers may block.
class Server {
 public:
  using Handler = std::function<void(Exchange&)>;

  /// Past `most_connections`, idle ones are closed to make room, and then new ones wait.
  Server(Handler handler, std::size_t most_connections);

  /// Stops listening, cuts the connections that are idle or waiting, and waits for the handlers.
  ~Server();

  /// Accepts from `listener`, in place of the earlier one of that name. Thread-safe.
  void listen(const std::string& name, Fd listener, std::optional<TlsContext> tls = {});

  /// Frees that listener's port at once. Its connections go on. Thread-safe.
  void stop_listening(const std::string& name);

  /// Changes what that listener's next connections speak. Thread-safe.
  void set_tls(const std::string& name, std::optional<TlsContext> tls);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::net
