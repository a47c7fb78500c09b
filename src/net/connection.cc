#include "net/connection.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <boost/describe/enum_to_string.hpp>
#include <mutex>

#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "net/message_reader.h"
#include "net/message_text.h"
#include "net/peer.h"
#include "net/relay.h"
#include "net/websocket.h"

namespace drover::net {
namespace {

constexpr Duration idle_patience = 2min;
constexpr Duration handshake_patience = 10s;
constexpr Duration head_patience = 20s;
constexpr Duration peer_patience = 1min;

/// A peer that takes longer than this over so many bytes loses its place in a full server.
Duration fair_time_for(std::size_t bytes) {
  constexpr std::size_t least_per_millisecond = 16;
  return 1s + std::chrono::milliseconds(bytes / least_per_millisecond);
}

/// Closing a socket with unread bytes resets it, which can destroy the reply on its way.
void drain(Stream& stream) {
  stream.finish_sending();
  const Deadline end = Clock::now() + 30s;
  std::array<char, 65536> discarded;
  while (Clock::now() < end && stream.receive(discarded, Clock::now() + 2s).value_or(0) > 0) {
  }
}

bool header_is(const Fields& headers, std::string_view name, std::string_view value) {
  return to_lower(find_header(headers, name).value_or("")) == value;
}

class HttpExchange final : public Exchange {
 public:
  HttpExchange(Stream& stream, MessageReader& reader, Head head, const Peer& peer,
               const StopSignal& stop, const SetClosable& set_closable)
      : stream_(stream),
        reader_(reader),
        stop_(stop),
        set_closable_(set_closable),
        socket_(stream.descriptor()),
        chunked_(!head.is_http_1_0),
        keep_alive_(head.keep_alive && !head.is_http_1_0),
        expects_continue_(!head.is_http_1_0 && header_is(head.headers, "Expect", "100-continue")) {
    const bool websocket = head.upgrade && header_is(head.headers, "Upgrade", "websocket");
    request_ = {.method = std::move(head.method),
                .target = std::move(head.target),
                .headers = std::move(head.headers),
                .content_length = head.content_length,
                .peer_uid = peer.uid,
                .wants_websocket = websocket,
                .peer_network = peer.network,
                .peer_address = peer.address,
                .local_port = peer.local_port,
                .has_tls = stream.has_tls(),
                .has_body = !reader.at_end(),
                .wants_upgrade = head.upgrade};
  }

  [[nodiscard]] const Request& request() const override { return request_; }

  Result<std::size_t> read_body(std::span<char> buffer) override {
    TRY(invite_body());
    if (!body_began_) body_began_ = Clock::now();
    set_closable_(*body_began_ + fair_time_for(body_bytes_));
    const std::size_t count = TRY(reader_.read_body(buffer, Clock::now() + peer_patience));
    if (!set_closable_(never)) return fail(ErrorCode::Unavailable, "the connection was lost");
    body_bytes_ += count;
    return count;
  }

  Result<Step> read_body_some(std::span<char> buffer) override {
    TRY(invite_body());
    return reader_.read_body_some(buffer);
  }

  Result<short> await(short events, int other, short other_events,
                      std::optional<Duration> patience) override {
    const int milliseconds =
        patience ? static_cast<int>(std::clamp<Duration>(*patience, 0ms, 24h).count()) : -1;
    std::array<pollfd, 3> watched{{{socket_, events != 0 ? events : short{POLLRDHUP}},
                                   {other, other_events},
                                   {stop_.descriptor(), POLLIN}}};
    if (TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), milliseconds)) < 0) {
      return fail_errno("cannot wait for the connection");
    }
    if (!stop_.raised() && (watched[0].revents & ~events) == 0) return watched[1].revents;
    state_ = State::broken;
    return fail(ErrorCode::Unavailable, "the connection was lost");
  }

  Result<> respond(int status, const Fields& headers, std::string_view body) override {
    TRY(require(State::unanswered));
    const bool bodiless = status == 204 || status == 304;
    std::string message = head_text(status, headers, bodiless ? "" : framing_line(body.size()));
    if (!bodiless && request_.method != "HEAD") message += body;
    set_closable_(Clock::now() + fair_time_for(message.size()));
    return send(message, State::answered, Clock::now() + peer_patience);
  }

  Result<> begin(int status, const Fields& headers) override {
    return begin_with(status, headers, std::nullopt, {});
  }

  Result<> begin_with(int status, const Fields& headers, std::optional<std::uint64_t> length,
                      std::string_view first) override {
    TRY(require(State::unanswered));
    const bool bodiless = status == 204 || status == 304;
    chunked_ = chunked_ && !length && !bodiless;
    const bool is_framed = chunked_ || (length && !bodiless);
    std::string message = head_text(status, headers, is_framed ? framing_line(length) : "");
    if (!first.empty()) message += chunked_ ? chunk(first) : std::string(first);
    return send(message, State::streaming);
  }

  Result<> write(std::string_view bytes) override {
    TRY(require(State::streaming));
    if (stream_.stopping()) {
      state_ = State::broken;
      return fail(ErrorCode::Unavailable, "the server is stopping");
    }
    if (bytes.empty() || request_.method == "HEAD") return {};
    return chunked_ ? send(chunk(bytes), State::streaming) : send(bytes, State::streaming);
  }

  Result<> finish() override {
    TRY(require(State::streaming));
    return send(chunked_ && request_.method != "HEAD" ? chunk({}) : "", State::answered);
  }

  bool abandoned() override {
    return state_ == State::broken || stream_.stopping() || stream_.peer_has_closed();
  }

  void cut() override {
    const std::scoped_lock lock(socket_mutex_);
    ::shutdown(socket_, SHUT_RDWR);
  }

  Result<> relay_websocket(Fd frames,
                           const std::function<Result<>(std::string_view)>& admit_first) override {
    TRY(require(State::unanswered));
    if (!request_.wants_websocket || !find_header(request_.headers, "Sec-WebSocket-Key") ||
        !header_is(request_.headers, "Sec-WebSocket-Version", "13")) {
      return fail(ErrorCode::Invalid, "this route is a WebSocket",
                  "connect with a WebSocket client");
    }
    TRY(keep_socket());
    state_ = State::broken;
    WebSocket websocket = TRY(WebSocket::accept(std::move(stream_), request_.headers));
    return websocket.relay(std::move(frames), stop_, admit_first);
  }

  Result<> switch_protocols(const Fields& headers, Stream& other,
                            std::string_view unread) override {
    TRY(require(State::unanswered));
    TRY(send(formatted("{}{}\r\n", status_line(101), header_lines(headers)), State::broken));
    relay_bytes({stream_, reader_.unread()}, {other, unread}, stop_);
    return {};
  }

  /// Answers in the API's shape, unless a reply has begun.
  void refuse(int status, const Error& error) {
    keep_alive_ = false;
    Value detail = Value::map()
                       .add("code", Value::of(boost::describe::enum_to_string(error.code, "")))
                       .add("message", Value::of(error.message))
                       .add("hint", Value::of(error.hint));
    static_cast<void>(respond(status, {{"Content-Type", "application/json"}},
                              write_json(Value::map().add("error", std::move(detail)))));
  }

  /// Ends the exchange. True if the connection can take another request.
  bool conclude() {
    if (state_ == State::unanswered && !abandoned()) {
      refuse(500, {.code = ErrorCode::Internal,
                   .message = "the server failed to answer",
                   .hint = "see the server's log"});
    }
    if (state_ != State::answered) return false;
    if (!reader_.at_end()) drain(stream_);
    return keep_alive_;
  }

 private:
  enum class State { unanswered, streaming, answered, broken };

  [[nodiscard]] Result<> require(State state) const {
    if (state_ == state) return {};
    if (state_ == State::broken) return fail(ErrorCode::Unavailable, "the connection was lost");
    return fail(ErrorCode::Internal, "the parts of a reply came out of order");
  }

  Result<> invite_body() {
    if (!std::exchange(expects_continue_, false) || state_ != State::unanswered) return {};
    return stream_.send("HTTP/1.1 100 Continue\r\n\r\n", Clock::now() + peer_patience);
  }

  /// A WebSocket closes the stream's descriptor, whose number another connection may then get.
  Result<> keep_socket() {
    const std::scoped_lock lock(socket_mutex_);
    kept_.reset(::fcntl(socket_, F_DUPFD_CLOEXEC, 0));
    if (!kept_) return fail_errno("cannot open a WebSocket");
    socket_ = kept_.get();
    return {};
  }

  std::string head_text(int status, const Fields& headers, std::string_view framing) {
    keep_alive_ = keep_alive_ && reader_.at_end() && !stream_.stopping();
    return formatted("{}{}{}{}\r\n", status_line(status), header_lines(headers), framing,
                     keep_alive_ ? "" : "Connection: close\r\n");
  }

  Result<> send(std::string_view bytes, State next, Deadline deadline = never) {
    Result<> sent = stream_.send(bytes, deadline);
    state_ = sent ? next : State::broken;
    return sent;
  }

  Stream& stream_;
  MessageReader& reader_;
  const StopSignal& stop_;
  const SetClosable& set_closable_;
  std::optional<Deadline> body_began_;
  std::size_t body_bytes_ = 0;
  std::mutex socket_mutex_;
  int socket_;  ///< For `cut`.
  Fd kept_;
  Request request_;
  State state_ = State::unanswered;
  bool chunked_;
  bool keep_alive_;
  bool expects_continue_;
};

}  // namespace

void serve_connection(Stream& stream, const std::optional<TlsContext>& tls, const StopSignal& stop,
                      const Server::Handler& handler, const SetClosable& set_closable) {
  const Peer peer = meet_peer(stream.descriptor());
  if (tls && !stream.accept_tls(*tls, Clock::now() + handshake_patience)) return;
  MessageReader reader(stream);
  Duration patience = head_patience;
  while (reader.await_message(Clock::now() + patience).value_or(false)) {
    Result<Head> head = reader.read_request(Clock::now() + head_patience);
    if (!head) {
      if (head.error().code == ErrorCode::Unavailable) return;
      HttpExchange exchange(stream, reader, {}, peer, stop, set_closable);
      exchange.refuse(head.error().code == ErrorCode::TooLarge ? 431 : 400, head.error());
      exchange.conclude();
      return;
    }
    if (tls && !stream.has_tls()) {
      HttpExchange exchange(stream, reader, std::move(*head), peer, stop, set_closable);
      exchange.refuse(400, {.message = "this port speaks TLS, and the request came as plain HTTP",
                            .hint = "use https:// in place of http://"});
      exchange.conclude();
      return;
    }
    if (!set_closable(never)) return;
    HttpExchange exchange(stream, reader, std::move(*head), peer, stop, set_closable);
    try {
      handler(exchange);
    } catch (const std::exception& error) {
      log_warning(formatted("{} {} failed: {}", exchange.request().method,
                            quote(exchange.request().target), error.what()));
    }
    if (!exchange.conclude()) return;
    set_closable(Clock::now());
    patience = idle_patience;
  }
}

}  // namespace drover::net
