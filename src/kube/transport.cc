#include "kube/transport.h"

#include <sys/socket.h>

#include <algorithm>

#include "base/text.h"
#include "base/version.h"
#include "kube/status.h"
#include "net/tcp.h"

namespace drover::kube {
namespace {

using net::Clock;

constexpr Duration connect_patience = 10s;
constexpr Duration reply_patience = 45s;  ///< Admission webhooks alone may take 30s.
constexpr Duration call_patience = 3min;
constexpr Duration throttle_patience = 2min;
constexpr Duration longest_idleness = 30s;  ///< Load balancers drop connections after a minute.
constexpr std::size_t most_idle = 8;
constexpr std::size_t largest_reply = 512U << 20U;

Failure stopping() {
  return fail(ErrorCode::Unavailable, "the server is stopping");
}

Result<net::Stream> connect(const Access& access, const net::StopSignal& stop) {
  const Settings& settings = access.settings;
  Fd socket = TRY(
      settings.proxy ? settings.proxy->tunnel_to(settings.url.address, connect_patience, stop)
                     : net::connect_tcp(settings.url.address, connect_patience, stop.descriptor()));
  net::Stream stream(std::move(socket), &stop);
  if (!settings.url.is_secure) return stream;
  Result<> secured =
      stream.connect_tls(access.tls, settings.server_name, Clock::now() + connect_patience);
  if (secured) return stream;
  if (std::string& hint = secured.error().hint; hint.find("DROVER_CA_FILE") != std::string::npos) {
    hint = "put the cluster's authority in the kubeconfig, as certificate-authority-data";
  } else if (hint.find("subjectAltName") != std::string::npos) {
    hint = "set the kubeconfig's tls-server-name to a name that the certificate lists";
  }
  return fail(secured.error());
}

net::Fields headers_of(const Settings& settings) {
  net::Fields headers = settings.impersonation;
  headers.emplace_back("Host", settings.url.authority);
  headers.emplace_back("User-Agent", formatted("drover/{}", version()));
  headers.emplace_back("Accept", "application/json, */*");
  if (!settings.authorization.empty())
    headers.emplace_back("Authorization", settings.authorization);
  return headers;
}

Result<net::Head> send(net::ClientConnection& connection, const Settings& settings,
                       const Call& asked) {
  net::Fields headers = headers_of(settings);
  if (!asked.content_type.empty()) headers.emplace_back("Content-Type", asked.content_type);
  return connection.request(
      {asked.method, settings.url.target + asked.target, std::move(headers), asked.body},
      Clock::now() + reply_patience);
}

Result<std::string> whole_body(net::ClientConnection& connection) {
  std::string body;
  const auto keep = [&](std::string_view bytes) -> Result<> {
    body += bytes;
    if (body.size() > largest_reply) return fail(ErrorCode::Unavailable, "the answer has no end");
    return {};
  };
  TRY(connection.read_body(keep, Clock::now() + call_patience, reply_patience));
  return body;
}

Failure out_of_reach(const Settings& settings, const Error& cause) {
  return fail(ErrorCode::Unavailable,
              formatted("cannot reach Kubernetes at {}: {}", settings.server, cause.message),
              cause.hint);
}

}  // namespace

struct Transport::Reply {
  net::Head head;
  std::string body;
};

struct Transport::Idle {
  std::shared_ptr<const Access> access;
  std::unique_ptr<net::ClientConnection> connection;
  net::Deadline expiry;
};

/// Lets `shut_down` cut a socket, which must outlive this.
class Transport::Interruptible {
 public:
  Interruptible(Transport& transport, int socket) : transport_(transport), socket_(socket) {
    const std::scoped_lock lock(transport_.mutex_);
    transport_.streams_.insert(socket_);
    if (transport_.stop_.raised()) ::shutdown(socket_, SHUT_RDWR);
  }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible() {
    const std::scoped_lock lock(transport_.mutex_);
    transport_.streams_.erase(socket_);
  }

 private:
  Transport& transport_;
  int socket_;
};

Transport::Transport(Source source, RunProgram run)
    : credentials_(std::move(source), std::move(run), Surroundings::of_this_process()) {}

Transport::~Transport() = default;

void Transport::shut_down() {
  const std::scoped_lock lock(mutex_);
  stop_.raise();
  for (const int socket : streams_) ::shutdown(socket, SHUT_RDWR);
}

/// Gives only a reply that is a success.
Result<Transport::Reply> Transport::insist(
    const std::function<Result<Reply>(const std::shared_ptr<const Access>&)>& once,
    const net::StopSignal& stop) {
  const net::Deadline last_try = Clock::now() + throttle_patience;
  for (bool was_renewed = false; !stop_.raised() && !stop.raised();) {
    const std::shared_ptr<const Access> access = TRY(credentials_.current(now()));
    const Settings& settings = access->settings;
    Result<Reply> reply = once(access);
    if (!reply) return out_of_reach(settings, reply.error());
    const int status = reply->head.status;
    if (status < 300) return reply;
    if (status == 401) {
      if (!std::exchange(was_renewed, true)) {
        credentials_.renew(access);
        continue;
      }
      return fail(ErrorCode::Unavailable,
                  formatted("Kubernetes at {} does not accept the credentials of {}",
                            settings.server, settings.origin),
                  "they may have expired, or be for another cluster");
    }
    const Error error = error_in_reply(status, reply->body);
    if (status != 429) return fail(error);
    const auto asked =
        parse_integer(net::find_header(reply->head.headers, "Retry-After").value_or(""));
    const Duration pause =
        std::max<Duration>(std::clamp<std::int64_t>(asked.value_or(1), 0, 3600) * 1s, 50ms);
    if (Clock::now() + pause > last_try) {
      return fail(ErrorCode::Unavailable,
                  formatted("Kubernetes at {} is too busy: {}", settings.server, error.message));
    }
    if (!stop.sleep(pause)) break;
  }
  return stopping();
}

std::unique_ptr<net::ClientConnection> Transport::take_idle(
    const std::shared_ptr<const Access>& access) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(idle_, [&](const Idle& idle) {
    return idle.access != access || idle.expiry < Clock::now() || !idle.connection->is_reusable();
  });
  if (idle_.empty()) return nullptr;
  std::unique_ptr<net::ClientConnection> connection = std::move(idle_.back().connection);
  idle_.pop_back();
  return connection;
}

Result<Transport::Reply> Transport::call_once(const Call& asked,
                                              const std::shared_ptr<const Access>& access) {
  std::unique_ptr<net::ClientConnection> connection = take_idle(access);
  Result<net::Head> head;
  if (connection) head = send(*connection, access->settings, asked);
  if (!head) {
    // The server may have closed it just then, and its fellows are no better.
    const std::scoped_lock lock(mutex_);
    idle_.clear();
    if (asked.method == "GET") connection.reset();
  }
  if (!connection) {
    connection = std::make_unique<net::ClientConnection>(TRY(connect(*access, stop_)));
    head = send(*connection, access->settings, asked);
  }
  Reply reply{.head = TRY(std::move(head))};
  reply.body = TRY(whole_body(*connection));
  const std::scoped_lock lock(mutex_);
  if (idle_.size() < most_idle && connection->is_reusable()) {
    idle_.push_back({access, std::move(connection), Clock::now() + longest_idleness});
  }
  return reply;
}

Result<std::string> Transport::call(const Call& asked) {
  return TRY(insist([&](const auto& access) { return call_once(asked, access); }, stop_)).body;
}

Result<> Transport::stream(const std::string& target, const net::BodySink& sink,
                           const net::StopSignal& stop, std::optional<Duration> silence) {
  Result<> taken;
  const auto once = [&](const std::shared_ptr<const Access>& access) -> Result<Reply> {
    net::Stream wire = TRY(connect(*access, stop));
    const int socket = wire.descriptor();
    net::ClientConnection connection(std::move(wire));
    const Interruptible interruptible(*this, socket);
    Reply reply{.head = TRY(send(connection, access->settings, {.target = target}))};
    if (reply.head.status >= 300) {
      reply.body = TRY(whole_body(connection));
      return reply;
    }
    TRY(taken = sink({}));
    TRY(connection.read_body([&](std::string_view bytes) { return taken = sink(bytes); },
                             net::never, silence));
    return reply;
  };
  const Result<Reply> reply = insist(once, stop);
  if (!reply && taken) return fail(reply.error());
  return taken;
}

Result<net::WebSocket> Transport::open_websocket(const std::string& target,
                                                 const std::string& protocol) {
  std::optional<net::WebSocket> opened;
  const auto once = [&](const std::shared_ptr<const Access>& access) -> Result<Reply> {
    const Settings& settings = access->settings;
    net::Fields headers = headers_of(settings);
    headers.emplace_back("Sec-WebSocket-Protocol", protocol);
    net::Stream wire = TRY(connect(*access, stop_));
    auto answer = TRY(net::WebSocket::connect(std::move(wire), settings.url.authority,
                                              settings.url.target + target, headers,
                                              Clock::now() + reply_patience, &stop_));
    if (auto* refusal = std::get_if<net::Refusal>(&answer)) {
      return Reply{{.status = refusal->status}, std::move(refusal->body)};
    }
    opened.emplace(std::move(std::get<net::WebSocket>(answer)));
    return Reply{{.status = 101}};
  };
  TRY(insist(once, stop_));
  if (opened) return std::move(*opened);
  return fail(ErrorCode::Unavailable, "Kubernetes did not open a WebSocket",
              "a proxy on the way must let WebSockets through");
}

}  // namespace drover::kube
