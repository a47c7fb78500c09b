#include "mcp/stdio.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

#include "base/fragment.h"
#include "base/text.h"
#include "client/client.h"
#include "mcp/methods.h"
#include "model/limits.h"
#include "os/file.h"

namespace drover::mcp {
namespace {

constexpr std::size_t most_at_once = 4;

/// Beyond this many unanswered calls, the input waits.
constexpr std::size_t most_unanswered = 64;

/// Other commands use DROVER_TOKEN only with DROVER_URL. Here that would give an agent its user's
/// whole rights in place of those of the read-only token that it was meant to have.
Result<client::Client> connect_with_token() {
  client::FoundServer server = TRY(client::find_server());
  const char* const token = std::getenv("DROVER_TOKEN");
  if (token == nullptr)
    return client::Client(std::move(server.address), std::move(server.connection));
  server.address.token = trim(token);
  if (server.address.token.empty()) {
    return fail(ErrorCode::Unauthenticated, "DROVER_TOKEN is empty",
                "set it to what `drover token create` prints, or unset it");
  }
  return client::Client(std::move(server.address), std::move(server.connection));
}

/// Calls tools on threads of their own, so that a slow one holds up neither a ping nor the others.
class Conversation {
 public:
  Conversation() = default;
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;

  ~Conversation() {
    {
      const std::scoped_lock lock(mutex_);
      has_ended_ = true;
    }
    changed_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  void take(std::string_view line) {
    if (trim(line).empty()) return;
    auto message = read_message(line);
    if (!message) return send(message.error());
    if (!message->wants_reply()) {
      if (message->method == "notifications/cancelled") {
        cancel(value_at(message->params, "requestId"));
      }
    } else if (message->method == call_method) {
      enqueue(std::move(*message));
    } else {
      send(answer_request(*message, nullptr));
    }
  }

  void send(const Answer& answer) {
    const std::string line = write_json(answer.body) + '\n';
    const std::scoped_lock lock(output_mutex_);
    (void)os::write_all(STDOUT_FILENO, line);
  }

 private:
  struct ToolCall {
    Message request;
    bool has_begun = false;
    bool is_cancelled = false;
  };

  void enqueue(Message request) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return calls_.size() < most_unanswered; });
    calls_.push_back({std::move(request)});
    if (workers_.size() < std::min(calls_.size(), most_at_once)) {
      workers_.emplace_back([this] { work(); });
    }
    changed_.notify_all();
  }

  /// A call that has begun goes on, since the server may have it, but is not answered.
  void cancel(const Value& id) {
    const std::scoped_lock lock(mutex_);
    for (ToolCall& call : calls_) {
      const Value& own = call.request.id;
      if (own.kind == id.kind && own.text == id.text) call.is_cancelled = true;
    }
    std::erase_if(calls_,
                  [](const ToolCall& call) { return call.is_cancelled && !call.has_begun; });
  }

  void work() {
    std::optional<client::Client> client;
    const Connect connect = [&]() -> Result<client::Client*> {
      if (!client) client.emplace(TRY(connect_with_token()));
      return &*client;
    };
    for (std::unique_lock lock(mutex_);;) {
      const auto call = std::ranges::find(calls_, false, &ToolCall::has_begun);
      if (call == calls_.end()) {
        if (has_ended_) return;
        changed_.wait(lock);
        continue;
      }
      call->has_begun = true;
      lock.unlock();
      const Answer answer = answer_request(call->request, connect);
      lock.lock();
      const bool is_wanted = !call->is_cancelled;
      calls_.erase(call);
      changed_.notify_all();
      lock.unlock();
      if (is_wanted) send(answer);
      lock.lock();
    }
  }

  std::mutex output_mutex_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<ToolCall> calls_;
  bool has_ended_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace

Result<> serve_stdio() {
  Conversation conversation;
  std::string line;
  bool is_too_long = false;
  const auto end_line = [&] {
    if (std::exchange(is_too_long, false)) conversation.send(refusal_of_size());
    conversation.take(std::exchange(line, {}));
  };
  std::array<char, 65536> buffer{};
  for (;;) {
    const auto count = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, buffer.data(), buffer.size()));
    if (count < 0) return fail_errno("cannot read the standard input");
    if (count == 0) break;
    const auto pieces = split({buffer.data(), static_cast<std::size_t>(count)}, '\n');
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      if (i > 0) end_line();
      line += pieces[i];
      is_too_long = is_too_long || std::ssize(line) > limits::request_body.count;
      if (is_too_long) line.clear();
    }
  }
  end_line();
  return {};
}

}  // namespace drover::mcp
