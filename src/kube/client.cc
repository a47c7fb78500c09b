#include "kube/client.h"

#include <sys/socket.h>

#include <array>
#include <future>
#include <list>

#include "base/json.h"
#include "kube/pages.h"
#include "kube/status.h"
#include "kube/transport.h"

namespace drover::kube {
namespace {

constexpr auto json_type = "application/json";
constexpr Duration ping_interval = 20s;

/// In v5.channel.k8s.io, a message on this channel closes the channel that it names.
constexpr char closing_channel = '\xff';

std::string type_of(Patch kind) {
  if (kind == Patch::json) return "application/json-patch+json";
  return kind == Patch::merge ? "application/merge-patch+json"
                              : "application/strategic-merge-patch+json";
}

/// Drops the empty message with which the server greets, and its own closing of channels.
void keep_if_data(std::string& message) {
  if (message.size() == 1 || message[0] == closing_channel) message.clear();
}

void close_if_empty(std::string& message) {
  if (message.size() == 1) message.insert(message.begin(), closing_channel);
}

}  // namespace

class Client::Implementation {
 public:
  Implementation(Source source, RunProgram run) : transport(std::move(source), std::move(run)) {}
  Implementation(const Implementation&) = delete;
  Implementation& operator=(const Implementation&) = delete;
  ~Implementation() { transport.shut_down(); }

  Result<Value> call(const Call& asked) { return parse_reply(TRY(transport.call(asked))); }

  Result<Fd> relay(net::WebSocket websocket) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      return fail_errno("cannot make a socket");
    }
    Fd callers(ends[0]);
    auto carry = [this, frames = Fd(ends[1]), peer = std::move(websocket)]() mutable {
      // The caller learns of a failure by the Status that does not come.
      (void)net::WebSocket(std::move(peer)).relay(std::move(frames), transport.stop());
    };
    const std::scoped_lock lock(mutex_);
    relays_.remove_if([](const std::future<void>& each) {
      return each.wait_for(0s) == std::future_status::ready;
    });
    try {
      relays_.push_back(std::async(std::launch::async, std::move(carry)));
    } catch (const std::system_error& error) {
      return fail(ErrorCode::Unavailable, formatted("cannot start a thread: {}", error.what()));
    }
    return callers;
  }

  Transport transport;

 private:
  std::mutex mutex_;
  std::list<std::future<void>> relays_;  ///< Each waits for its thread when it is destroyed.
};

Client::Client(Source source, RunProgram run)
    : implementation_(std::make_unique<Implementation>(std::move(source), std::move(run))) {}

Client::~Client() = default;

void Client::shut_down() {
  implementation_->transport.shut_down();
}

std::string Client::server() const {
  return implementation_->transport.settings().value_or(Settings{}).server;
}

Result<Value> Client::get(const std::string& path) const {
  return implementation_->call({.target = path});
}

Result<std::vector<Value>> Client::list(const std::string& path, const Selection& selection) const {
  std::vector<Value> items;
  TRY(read_pages(path, selection,
                 {.get = [&](const std::string& target) { return get(target); },
                  .on_start = [&] { items.clear(); },
                  .on_item = [&](Value item) { items.push_back(std::move(item)); }}));
  return items;
}

Result<Value> Client::create(const std::string& path, const Value& object, bool dry_run) const {
  const std::string target = dry_run ? target_of(path, {}, {{"dryRun", "All"}}) : path;
  return implementation_->call({"POST", target, json_type, write_json(object)});
}

Result<Value> Client::patch(const std::string& path, Patch kind, const Value& patch) const {
  return implementation_->call({"PATCH", path, type_of(kind), write_json(patch)});
}

Result<> Client::remove(const std::string& path, const Value& options) const {
  Value body = Value::map().add("propagationPolicy", Value::of("Background"));
  for (const Value& option : options.items) body.set(option.key, option);
  const auto reply = implementation_->transport.call({"DELETE", path, json_type, write_json(body)});
  if (!reply && reply.error().code != ErrorCode::NotFound) return fail(reply.error());
  return {};
}

Result<> Client::stream(const std::string& target,
                        const std::function<Result<>(std::string_view)>& sink,
                        const net::StopSignal& stop, std::optional<Duration> silence) const {
  return implementation_->transport.stream(target, sink, stop, silence);
}

Result<Fd> Client::exec(const Container& container, const std::vector<std::string>& command) const {
  net::Fields query{
      {"container", container.name}, {"stdin", "true"}, {"stdout", "true"}, {"stderr", "true"}};
  query.reserve(query.size() + command.size());
  for (const std::string& word : command) query.emplace_back("command", word);
  const std::string path = path_of("v1", "pods", container.name_space, container.pod) + "/exec";
  net::WebSocket websocket = TRY(implementation_->transport.open_websocket(
      target_of(path, {}, std::move(query)), "v5.channel.k8s.io"));
  websocket.translate(keep_if_data, close_if_empty);
  websocket.ping_every(ping_interval);
  return implementation_->relay(std::move(websocket));
}

}  // namespace drover::kube
