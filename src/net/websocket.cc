#include "net/websocket.h"

#include <fcntl.h>

#include <array>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "base/frame.h"
#include "base/time.h"
#include "net/message_text.h"
#include "net/tls_tunnel.h"

namespace drover::net {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
namespace websocket = beast::websocket;
using beast::error_code;
using Socket =
    asio::basic_stream_socket<asio::generic::stream_protocol, asio::io_context::executor_type>;

using Admission = std::function<Result<>(std::string_view message)>;

constexpr Duration probe_interval = 1s;
constexpr Duration handshake_tick = 200ms;

void adopt(Socket& socket, Fd descriptor) {
  socket.assign(asio::generic::stream_protocol(AF_UNSPEC, 0), descriptor.get());
  descriptor.release();
}

Failure websocket_failure(std::string_view why) {
  return fail(ErrorCode::Unavailable, formatted("the WebSocket failed: {}", why));
}

/// Asio throws when it cannot get a descriptor.
template <class Work>
auto guarded(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const boost::system::system_error& error) {
    return websocket_failure(error.code().message());
  }
}

}  // namespace

class WebSocket::Implementation {
 public:
  Result<> take(Stream stream) {
    Fd socket =
        stream.has_tls() ? TRY(tunnel_.emplace(std::move(stream)).open()) : stream.release();
    adopt(peer_.next_layer(), std::move(socket));
    peer_.binary(true);
    peer_.auto_fragment(false);
    peer_.read_message_max(largest_frame);
    return {};
  }

  void accept(const Fields& headers) {
    http::request<http::empty_body> request(http::verb::get, "/", 11);
    for (const char* name :
         {"Host", "Connection", "Upgrade", "Sec-WebSocket-Key", "Sec-WebSocket-Version"}) {
      request.set(name, find_header(headers, name).value_or(""));
    }
    peer_.set_option(websocket::stream_base::decorator(
        [](websocket::response_type& response) { response.set(http::field::server, "drover"); }));
    peer_.accept(request);
    is_server_ = true;
  }

  Result<std::optional<Refusal>> connect(const std::string& host, const std::string& target,
                                         const Fields& headers, Deadline deadline,
                                         const StopSignal* stop) {
    peer_.set_option(websocket::stream_base::decorator([headers](websocket::request_type& request) {
      for (const auto& [name, value] : headers) request.erase(on_one_line(name));
      for (const auto& [name, value] : headers) {
        request.insert(on_one_line(name), on_one_line(value));
      }
    }));
    // Only the asynchronous handshake keeps the reply when it is a refusal.
    websocket::response_type response;
    error_code error;
    peer_.async_handshake(response, on_one_line(host), on_one_line(target),
                          [&](error_code outcome) { error = outcome; });
    while (!context_.stopped()) {
      if (Clock::now() > deadline || (stop != nullptr && stop->raised())) {
        return websocket_failure("its handshake was not answered in time");
      }
      context_.run_for(handshake_tick);
    }
    context_.restart();
    if (error == websocket::error::upgrade_declined) {
      return Refusal{static_cast<int>(response.result_int()), std::move(response.body())};
    }
    if (error) return websocket_failure(error.message());
    return std::nullopt;
  }

  void translate(Rewrite inward, Rewrite outward) {
    inward_ = std::move(inward);
    outward_ = std::move(outward);
  }

  void ping_every(Duration interval) {
    ping_timer_.expires_after(interval);
    ping_timer_.async_wait([this, interval](error_code cancelled) {
      if (cancelled || closing_) return;
      peer_.async_ping({}, [this, interval](error_code error) {
        if (!error) ping_every(interval);
      });
    });
  }

  Result<> relay(Fd frames, const StopSignal& stop, const Admission& admit_first) {
    admit_first_ = admit_first;
    adopt(frames_, std::move(frames));
    adopt(stop_, Fd(::fcntl(stop.descriptor(), F_DUPFD_CLOEXEC, 0)));
    stop_.async_wait(Socket::wait_read, [this](error_code) { end({}); });
    read_message();
    forward_frame();
    context_.run();
    frames_.close();
    peer_.next_layer().close();
    tunnel_.reset();
    return outcome_;
  }

 private:
  void end(Result<> outcome) {
    outcome_ = std::move(outcome);
    context_.stop();
  }

  // From the peer to the frames.

  void read_message() {
    message_.clear();
    peer_.async_read(message_, [this](error_code error, std::size_t size) {
      if (closing_) return;
      if (error == websocket::error::closed) return end({});
      if (error) return end(websocket_failure(error.message()));
      if (size == 0) return read_message();
      std::string_view message(static_cast<const char*>(message_.data().data()), size);
      if (inward_) {
        inward_(rewritten_ = message);
        if (rewritten_.empty()) return read_message();
        message = rewritten_;
      }
      if (const Admission admit = std::exchange(admit_first_, {})) {
        if (Result<> admitted = admit(message); !admitted) return end(std::move(admitted));
      }
      incoming_ = encode_frame(message[0], message.substr(1));
      deliver_message();
    });
  }

  void deliver_message() {
    delivering_ = true;
    if (is_server_) probe_later();
    // If this fails the frames' reader has gone, but what it sent last must still go to the peer.
    asio::async_write(frames_, asio::buffer(incoming_), [this](error_code, std::size_t) {
      delivering_ = false;
      probe_timer_.cancel();
      if (!closing_) read_message();
    });
  }

  /// While a delivery is stuck nothing is read, so only a write can find that the peer has gone.
  /// A pong asks for no answer, which would be stuck too.
  void probe_later() {
    probe_timer_.expires_after(probe_interval);
    probe_timer_.async_wait([this](error_code cancelled) {
      if (cancelled || closing_ || std::exchange(probing_, true)) return;
      peer_.async_pong({}, [this](error_code error) {
        probing_ = false;
        if (error && !closing_) return end(websocket_failure(error.message()));
        if (!error && delivering_) probe_later();
      });
    });
  }

  // From the frames to the peer.

  void forward_frame() {
    auto frame = frame_reader_.next();
    if (!frame) return end(fail(frame.error()));
    if (!*frame) return read_frames();
    outgoing_ = (*frame)->channel + (*frame)->payload;
    if (outward_) outward_(outgoing_);
    peer_.async_write(asio::buffer(outgoing_), [this](error_code error, std::size_t) {
      // After an error, it is for the reading side to end the relay.
      if (!error) forward_frame();
    });
  }

  void read_frames() {
    frames_.async_read_some(asio::buffer(bytes_), [this](error_code error, std::size_t size) {
      if (error) return close();
      frame_reader_.feed({bytes_.data(), size});
      forward_frame();
    });
  }

  /// The peer's answer to a close shows that it has read everything before it.
  void close() {
    closing_ = true;
    peer_.async_close(websocket::close_code::normal, [this](error_code) { end({}); });
  }

  std::optional<TlsTunnel> tunnel_;
  asio::io_context context_{1};
  websocket::stream<Socket, false> peer_{context_};
  Socket frames_{context_};
  Socket stop_{context_};
  asio::steady_timer probe_timer_{context_};
  asio::steady_timer ping_timer_{context_};

  Rewrite inward_;
  Rewrite outward_;
  std::string rewritten_;
  Admission admit_first_;
  beast::flat_buffer message_;
  std::string incoming_;
  std::array<char, 65536> bytes_;
  FrameReader frame_reader_;
  std::string outgoing_;

  bool is_server_ = false;
  bool delivering_ = false;
  bool probing_ = false;
  bool closing_ = false;
  Result<> outcome_;
};

WebSocket::WebSocket(std::unique_ptr<Implementation> implementation)
    : implementation_(std::move(implementation)) {}
WebSocket::WebSocket(WebSocket&&) noexcept = default;
WebSocket& WebSocket::operator=(WebSocket&&) noexcept = default;
WebSocket::~WebSocket() = default;

Result<WebSocket> WebSocket::accept(Stream stream, const Fields& headers) {
  return guarded([&]() -> Result<WebSocket> {
    auto implementation = std::make_unique<Implementation>();
    TRY(implementation->take(std::move(stream)));
    implementation->accept(headers);
    return WebSocket(std::move(implementation));
  });
}

Result<std::variant<WebSocket, Refusal>> WebSocket::connect(Stream stream, const std::string& host,
                                                            const std::string& target,
                                                            const Fields& headers,
                                                            Deadline deadline,
                                                            const StopSignal* stop) {
  return guarded([&]() -> Result<std::variant<WebSocket, Refusal>> {
    auto implementation = std::make_unique<Implementation>();
    TRY(implementation->take(std::move(stream)));
    auto refusal = TRY(implementation->connect(host, target, headers, deadline, stop));
    if (refusal) return std::move(*refusal);
    return WebSocket(std::move(implementation));
  });
}

void WebSocket::translate(Rewrite inward, Rewrite outward) {
  implementation_->translate(std::move(inward), std::move(outward));
}

void WebSocket::ping_every(Duration interval) {
  implementation_->ping_every(interval);
}

Result<> WebSocket::relay(Fd frames, const StopSignal& stop, const Admission& admit_first) {
  return guarded([&] { return implementation_->relay(std::move(frames), stop, admit_first); });
}

}  // namespace drover::net
