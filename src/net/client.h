#pragma once

#include "net/message_reader.h"

namespace drover::net {

/// Takes a body's next bytes.
using BodySink = std::function<Result<>(std::string_view bytes)>;

/// A body too large to hold: `produce` hands it to a sink piece by piece.
struct StreamedBody {
  std::function<Result<>(const BodySink&)> produce;
  std::optional<std::uint64_t> length;  ///< If given, exactly this much must be produced.
};

struct ClientRequest {
  std::string method = "GET";
  std::string target;
  Fields headers;  ///< With Host.
  std::string_view body;
  const StreamedBody* streamed = nullptr;  ///< In place of `body`.
};

/// Starts TLS on a socket that is connected to `host`, a name or a numeric address, and verifies
/// its certificate. TlsContext::for_client says which authorities are trusted.
Result<Stream> secure(Fd socket, const std::string& host, Deadline deadline,
                      const std::string& ca_file = {}, const StopSignal* stop = nullptr);

/// A client's end of one HTTP connection. Every call blocks.
class ClientConnection {
 public:
  explicit ClientConnection(Fd socket) : ClientConnection(Stream(std::move(socket))) {}

  /// For https, give it what `secure` returns.
  explicit ClientConnection(Stream stream) : stream_(std::move(stream)), reader_(stream_) {}

  /// Sends a request and reads the head of its reply. If the server answers before it has the
  /// whole body, the rest is not sent. An error of the body's producer is returned as it is.
  Result<Head> request(const ClientRequest& request, Deadline deadline = never);

  /// Hands the reply's body to `sink` as it arrives. A body that is cut short is an error, and so
  /// is one that pauses for longer than `silence`.
  Result<> read_body(const BodySink& sink, Deadline deadline = never,
                     std::optional<Duration> silence = {});

  /// Whether the last error was the connection's, rather than a producer's or a sink's.
  [[nodiscard]] bool was_lost() const { return lost_; }

  /// Whether another request may follow.
  [[nodiscard]] bool is_reusable() const;

 private:
  /// False if the server cut the request short, by answering or by closing.
  Result<bool> send(const ClientRequest& request, Deadline deadline);

  Stream stream_;
  MessageReader reader_;
  bool keep_alive_ = false;
  bool lost_ = false;
};

}  // namespace drover::net
