#pragma once

#include <memory>
#include <variant>

#include "net/http.h"
#include "net/stream.h"

namespace drover::net {

/// A server's ordinary reply to a request for a WebSocket.
struct Refusal {
  int status = 0;
  std::string body;
};

/// Either end of an open WebSocket.
class WebSocket {
 public:
  /// Answers a request that has been read from `stream`, and had these headers.
  static Result<WebSocket> accept(Stream stream, const Fields& headers);

  static Result<std::variant<WebSocket, Refusal>> connect(Stream stream, const std::string& host,
                                                          const std::string& target,
                                                          const Fields& headers,
                                                          Deadline deadline = never,
                                                          const StopSignal* stop = nullptr);

  /// Changes a message. An inward one that is left empty is not passed on.
  using Rewrite = std::function<void(std::string& message)>;

  /// For a peer whose messages are not quite the frames'. Call these before `relay`.
  void translate(Rewrite inward, Rewrite outward);

  /// So that no proxy on the way takes the connection for idle.
  void ping_every(Duration interval);

  WebSocket(WebSocket&&) noexcept;
  WebSocket& operator=(WebSocket&&) noexcept;
  ~WebSocket();

  /// Carries messages to and from `frames`, a stream socket that holds them as in base/frame.h.
  /// Each direction goes at its reader's pace, whatever the other does. Returns on `stop`, or when
  /// either side has closed and what it sent has been passed on. Call it once. It fails, and passes
  /// on nothing of the peer's, if `admit_first` is given and refuses the peer's first message.
  Result<> relay(Fd frames, const StopSignal& stop,
                 const std::function<Result<>(std::string_view message)>& admit_first = {});

 private:
  class Implementation;
  explicit WebSocket(std::unique_ptr<Implementation> implementation);

  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::net
