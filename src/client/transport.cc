#include "client/transport.h"

#include <algorithm>
#include <thread>

#include "base/text.h"
#include "client/merged_offsets.h"
#include "client/refusal.h"

namespace drover::client {
namespace {

using net::Clock;

constexpr Duration repeat_window = 10s;
constexpr Duration handshake_patience = 10s;
constexpr Duration longest_pause = 250ms;
/// Each try may be a new connection to sshd, and centres ban addresses that make many.
constexpr Duration longest_pause_by_ssh = 10s;

net::Deadline deadline_of(const Call& call) {
  return call.timeout ? Clock::now() + *call.timeout : net::never;
}

void remove_parameter(net::Fields& query, const std::string& name) {
  std::erase_if(query, [&](const auto& parameter) { return parameter.first == name; });
}

void set_parameter(net::Fields& query, const std::string& name, std::string value) {
  remove_parameter(query, name);
  query.emplace_back(name, std::move(value));
}

net::ClientRequest request_of(const Call& call, net::Fields headers = {}) {
  net::ClientRequest request{.method = call.method,
                             .target = "/api/v1" + call.path,
                             .headers = std::move(headers),
                             .body = call.json,
                             .streamed = call.streamed};
  if (!call.query.empty()) request.target += '?' + net::encode_query(call.query);
  if (!call.json.empty()) request.headers.emplace_back("Content-Type", "application/json");
  if (!call.idempotency_key.empty()) {
    request.headers.emplace_back("Idempotency-Key", call.idempotency_key);
  }
  return request;
}

net::BodySink appending_to(std::string& text) {
  return [&text](std::string_view bytes) -> Result<> {
    text += bytes;
    return {};
  };
}

Failure lost_server(const Call& call, const Error& cause) {
  std::string hint = "see whether it is up with `drover status`";
  if (!call.idempotency_key.empty()) {
    hint = formatted(
        "the request may have taken effect: see `drover list`, or repeat it safely with "
        "--idempotency-key {}",
        shell_quote(call.idempotency_key));
  }
  return fail(ErrorCode::Unavailable, "the server stopped answering: " + cause.message, hint);
}

}  // namespace

Transport::Transport(Address address, Fd connection)
    : address_(std::move(address)), unused_socket_(std::move(connection)) {}

void Transport::outlast_restarts(std::function<void()> on_loss, net::Deadline deadline) {
  outlasts_restarts_ = true;
  on_loss_ = std::move(on_loss);
  deadline_ = deadline;
}

std::string Transport::host() const {
  return address_.socket.empty() && !address_.ssh ? address_.tcp.text() : "drover";
}

net::Fields Transport::credentials() const {
  if (address_.token.empty()) return {};
  return {{"Authorization", "Bearer " + address_.token}};
}

Result<std::string> Transport::read_whole(net::Deadline deadline) {
  std::string body;
  const Result<> read = connection_->read_body(appending_to(body), deadline);
  if (connection_->was_lost()) setback_ = Setback::lost;
  TRY(read);
  return body;
}

Result<net::Stream> Transport::open_stream(net::Deadline deadline) {
  // The server closes a connection that stays silent, as this one may have at a prompt.
  net::Stream unused(std::move(unused_socket_));
  Result<Fd> connected =
      unused.descriptor() < 0 || unused.peer_has_closed() ? address_.connect() : unused.release();
  // Another try would prompt again, or count as one more failed sign-in.
  if (!connected && address_.ssh && connected.error().code != ErrorCode::Unavailable) {
    setback_ = Setback::none;
  }
  Fd socket = TRY(std::move(connected));
  if (!address_.tls) return net::Stream(std::move(socket));
  auto stream =
      net::secure(std::move(socket), address_.tcp.host,
                  std::min(deadline, Clock::now() + handshake_patience), address_.ca_file);
  // Another try would meet the same certificate.
  if (!stream && stream.error().code != ErrorCode::Unavailable) setback_ = Setback::none;
  return stream;
}

Result<net::Head> Transport::begin(const Call& call) {
  setback_ = Setback::lost;
  if (!connection_ || !connection_->is_reusable()) {
    net::Stream stream = TRY(open_stream(deadline_of(call)));
    connection_ = std::make_unique<net::ClientConnection>(std::move(stream));
  }
  net::ClientRequest request = request_of(call, credentials());
  request.target.insert(0, address_.path_prefix);
  request.headers.emplace_back("Host", host());
  Result<net::Head> head = connection_->request(request, deadline_of(call));
  if (head || !connection_->was_lost()) setback_ = Setback::none;
  if (head && call.reply_headers != nullptr) *call.reply_headers = head->headers;
  if (!head || head->status < 300) return head;

  const std::string body = TRY(read_whole(deadline_of(call)));
  if (head->status >= 502 && head->status <= 504) setback_ = Setback::busy;
  return fail(read_refusal(head->status, body));
}

Result<> Transport::hand_over(const Call& call, const net::BodySink& sink) {
  net::Head head;
  std::string refusal;
  TRY(carrier_(request_of(call), head, [&](std::string_view bytes) {
    return head.status < 300 ? sink(bytes) : appending_to(refusal)(bytes);
  }));
  if (call.reply_headers != nullptr) *call.reply_headers = std::move(head.headers);
  if (head.status >= 300) return fail(read_refusal(head.status, refusal));
  return {};
}

Result<> Transport::repeat(const Call& call, const std::function<Result<>()>& try_once) {
  const bool patient = outlasts_restarts_ && call.method == "GET";
  const bool has_key = !call.idempotency_key.empty();
  std::optional<net::Deadline> window_end;
  const Duration longest = address_.ssh ? longest_pause_by_ssh : longest_pause;
  for (Duration pause = 0ms;; pause = std::min(pause * 2 + 10ms, longest)) {
    Result<> outcome = try_once();
    if (outcome || setback_ == Setback::none) return outcome;
    const bool lost = setback_ == Setback::lost;
    const bool first = !window_end;
    // A server that is starting or stopping answers 503, but not for long.
    if (first || (patient && lost)) window_end = Clock::now() + repeat_window;
    const bool in_time = Clock::now() < std::min(*window_end, deadline_);
    // A kept connection may have been closed just as it was used.
    const bool harmless_once = first && lost && call.method == "GET" && !call.timeout;
    if (!harmless_once && !(in_time && (patient || (has_key && (lost || !first))))) {
      return lost || (has_key && !first) ? lost_server(call, outcome.error()) : outcome;
    }
    if (patient && lost && !first && on_loss_) std::exchange(on_loss_, nullptr)();
    std::this_thread::sleep_until(std::min(Clock::now() + pause, deadline_));
  }
}

Result<std::string> Transport::fetch(const Call& call) {
  std::string body;
  if (carrier_) {
    TRY(hand_over(call, appending_to(body)));
    return body;
  }
  TRY(repeat(call, [&]() -> Result<> {
    TRY(begin(call));
    body = TRY(read_whole(deadline_of(call)));
    return {};
  }));
  return body;
}

Result<> Transport::download(Call call, const net::BodySink& sink) {
  if (carrier_) return hand_over(call, sink);
  std::optional<std::int64_t> position;
  std::optional<MergedOffsets> merged;
  bool delivered = false;
  return repeat(call, [&]() -> Result<> {
    if (delivered && !((position || merged) && outlasts_restarts_)) {
      setback_ = Setback::none;
      return lost_server(call, {.message = "the connection was cut"});
    }
    if (position) {
      remove_parameter(call.query, "tail");
      set_parameter(call.query, "offset", std::to_string(*position));
    }
    if (merged) set_parameter(call.query, "offsets", merged->text());
    const net::Head head = TRY(begin(call));
    if (const auto offsets = net::find_header(head.headers, "Drover-Offsets")) {
      if (merged && merged->is_midline()) TRY(sink("\n"));
      merged.emplace(*offsets);
    }
    position = parse_integer(net::find_header(head.headers, "Drover-Offset").value_or(""));
    const auto attempt = net::find_header(head.headers, "Drover-Attempt");
    if (attempt && call.path.ends_with("/logs")) {
      remove_parameter(call.query, "previous");
      set_parameter(call.query, "attempt", *attempt);
    }
    Result<> read = connection_->read_body([&](std::string_view bytes) {
      delivered = true;
      if (position) *position += std::ssize(bytes);
      if (merged) merged->count(bytes);
      return sink(bytes);
    });
    if (connection_->was_lost()) setback_ = Setback::lost;
    return read;
  });
}

Result<net::WebSocket> Transport::open_websocket(const std::string& path) {
  if (carrier_) return fail(ErrorCode::Unsupported, "a WebSocket needs a connection of its own");
  net::Stream stream = TRY(open_stream(net::never));
  auto answer = TRY(net::WebSocket::connect(
      std::move(stream), host(), address_.path_prefix + "/api/v1" + path, credentials()));
  if (const auto* refusal = std::get_if<net::Refusal>(&answer)) {
    return fail(read_refusal(refusal->status, refusal->body,
                             "a proxy on the way may be blocking WebSockets: ask its administrator "
                             "to let them through, or use `drover login ssh://HOST`"));
  }
  return std::get<net::WebSocket>(std::move(answer));
}

}  // namespace drover::client
