#pragma once

#include <memory>

#include "base/time.h"
#include "client/address.h"
#include "net/client.h"
#include "net/websocket.h"

namespace drover::client {

/// One request to the API.
struct Call {
  std::string method = "GET";
  std::string path;  ///< Under /api/v1, already encoded.
  net::Fields query;
  std::string json;
  const net::StreamedBody* streamed = nullptr;
  std::string idempotency_key;
  std::optional<Duration> timeout;
  net::Fields* reply_headers = nullptr;  ///< Filled, if it is given.
};

/// Takes a request to a server in this process, in place of a connection and its credentials. It
/// fills the reply's head before the sink gets the body.
using Carrier =
    std::function<Result<>(const net::ClientRequest&, net::Head&, const net::BodySink&)>;

/// Carries calls to one server over a kept connection, and turns its refusals into errors.
/// A call with an idempotency key whose connection is lost is repeated for up to 10s.
class Transport {
 public:
  explicit Transport(Address address, Fd connection = {});

  /// Such a transport repeats nothing, and opens no WebSocket.
  explicit Transport(Carrier carrier) : carrier_(std::move(carrier)) {}

  [[nodiscard]] const Address& address() const { return address_; }

  /// From now on, a GET that loses the server is repeated until the server is back or `deadline`
  /// has passed. `on_loss` is called the first time.
  void outlast_restarts(std::function<void()> on_loss, net::Deadline deadline = net::never);

  /// The whole body of the reply.
  Result<std::string> fetch(const Call& call);

  /// Hands a log or a file to `sink`. If restarts are outlasted, goes on from where it was cut.
  Result<> download(Call call, const net::BodySink& sink);

  Result<net::WebSocket> open_websocket(const std::string& path);

 private:
  /// How the latest try failed.
  enum class Setback { none, lost, busy };

  Result<net::Stream> open_stream(net::Deadline deadline);
  Result<net::Head> begin(const Call& call);
  Result<> hand_over(const Call& call, const net::BodySink& sink);
  Result<std::string> read_whole(net::Deadline deadline);
  Result<> repeat(const Call& call, const std::function<Result<>()>& try_once);
  [[nodiscard]] net::Fields credentials() const;
  [[nodiscard]] std::string host() const;

  Address address_;
  Carrier carrier_;
  Fd unused_socket_;
  std::unique_ptr<net::ClientConnection> connection_;
  Setback setback_ = Setback::none;
  bool outlasts_restarts_ = false;
  std::function<void()> on_loss_;
  net::Deadline deadline_ = net::never;
};

}  // namespace drover::client
