#include "protocol/dialer.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <system_error>

#include "base/exec_stream.h"
#include "base/mapping.h"
#include "base/text.h"

namespace drover::protocol::ports {
namespace {

/// Longer than Slurm is given to start a step.
constexpr Duration patience = 75s;
constexpr std::size_t longest_reason = 1200;

Failure unavailable(std::string_view pods_words) {
  return fail(ErrorCode::Unavailable, printable(pods_words.substr(0, longest_reason)));
}

}  // namespace

Dialer::Dialer(Opener opener, Duration idle_time)
    : opener_(std::move(opener)),
      idle_time_(idle_time),
      multiplexer_([this](char channel, ConnectionId id, std::string_view rest) {
        return hear(channel, id, rest);
      }) {}

Dialer::~Dialer() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    wake();
  }
  if (thread_.joinable()) thread_.join();
}

void Dialer::wake() const {
  if (wake_) ::eventfd_write(wake_.get(), 1);
}

bool Dialer::is_at_rest() const {
  const std::lock_guard lock(mutex_);
  return !is_running_;
}

void Dialer::dial(Fd socket, Destination destination, Answer answer, std::function<void(Fd)> take) {
  const std::lock_guard lock(mutex_);
  if (!is_running_) {
    if (thread_.joinable()) thread_.join();
    wake_.reset(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (!wake_) return answer(fail_errno("cannot make a descriptor"));
    try {
      thread_ = std::thread([this] { run(); });
    } catch (const std::system_error& error) {
      return answer(fail_errno("cannot start a thread", error.code().value()));
    }
    is_running_ = true;
  }
  fresh_.push_back({std::move(socket), std::move(destination), std::move(answer), std::move(take),
                    Clock::now() + patience});
  wake();
}

void Dialer::run() {
  while (take_requests()) {
    Result<> outcome;
    if (!waiting_.empty() && !multiplexer_.is_attached()) outcome = open_stream();
    const int milliseconds = keep_time();
    if (outcome && (multiplexer_.is_attached() || multiplexer_.size() > 0)) {
      std::vector others{pollfd{wake_.get(), POLLIN, 0}};
      outcome = multiplexer_.step(others, milliseconds);
      eventfd_t ignored = 0;
      if (others[0].revents != 0) ::eventfd_read(wake_.get(), &ignored);
    }
    if (!outcome) refuse_all(outcome.error());
  }
}

/// False when the thread is to end.
bool Dialer::take_requests() {
  const std::lock_guard lock(mutex_);
  for (Request& request : std::exchange(fresh_, {})) {
    if (waiting_.size() + multiplexer_.size() >= most_connections) {
      request.answer(unavailable(formatted("the pod has {} connections", most_connections)));
      continue;
    }
    ++last_id_;
    if (is_ready_) ask_for(last_id_, request);
    waiting_.emplace(last_id_, std::move(request));
  }
  if (is_stopping_) refuse_all(unavailable("the link to the pod is being closed").value());
  is_running_ =
      !is_stopping_ && (!waiting_.empty() || multiplexer_.is_attached() || multiplexer_.size() > 0);
  if (!is_running_) wake_.reset();
  return is_running_;
}

Result<> Dialer::open_stream() {
  multiplexer_.attach(TRY(opener_()));
  multiplexer_.send(exec_stream::start,
                    to_json(exec_stream::ExecStart{.service = exec_stream::Service::ports}));
  return {};
}

void Dialer::ask_for(ConnectionId id, const Request& request) {
  Destination destination = request.destination;
  destination.may_be_handed = pod_can_hand_over_ && request.take;
  multiplexer_.send(open, id, to_json(destination));
}

Result<> Dialer::hear(char channel, ConnectionId id, std::string_view rest) {
  if (channel == exec_stream::end) {
    const auto ending = from_own_json<exec_stream::ExecEnd>(rest);
    return unavailable(ending && !ending->message.empty() ? ending->message : "the pod has ended");
  }
  if (channel == ready && !std::exchange(is_ready_, true)) {
    pod_can_hand_over_ = static_cast<bool>(multiplexer_.take_enclosed());
    for (const auto& [number, request] : waiting_) ask_for(number, request);
    return {};
  }
  Fd connection = channel == handed ? multiplexer_.take_enclosed() : Fd();
  if (channel != opened && channel != close && !connection) {
    return unavailable("the pod sends a frame out of turn");
  }
  auto entry = waiting_.extract(id);
  if (entry.empty()) return {};
  if (channel == close) {
    entry.mapped().answer(unavailable(rest));
  } else if (connection) {
    if (entry.mapped().take) entry.mapped().take(std::move(connection));
    entry.mapped().answer({});
  } else {
    multiplexer_.carry(id, std::move(entry.mapped().socket));
    entry.mapped().answer({});
  }
  return {};
}

void Dialer::refuse_all(const Error& why) {
  multiplexer_.detach();
  is_ready_ = false;
  idle_since_.reset();
  for (const auto& [id, request] : std::exchange(waiting_, {})) request.answer(fail(why));
}

/// Gives up on what is overdue. Returns the milliseconds until the next thing is, or -1.
int Dialer::keep_time() {
  const Clock::time_point present = Clock::now();
  const auto until = [&](Clock::time_point due) {
    return static_cast<int>(std::chrono::ceil<Duration>(due - present).count());
  };
  while (!waiting_.empty() && waiting_.begin()->second.due <= present) {
    const Failure silence =
        unavailable("the pod gave no answer within " + format_duration(patience));
    if (is_ready_) {
      const auto entry = waiting_.extract(waiting_.begin());
      multiplexer_.send(close, entry.key(), "");
      entry.mapped().answer(silence);
    } else {
      refuse_all(silence.value());
    }
  }
  if (!waiting_.empty() || multiplexer_.size() > 0) {
    idle_since_.reset();
    return waiting_.empty() ? -1 : until(waiting_.begin()->second.due);
  }
  const Clock::time_point since = idle_since_.value_or(present);
  idle_since_ = since;
  if (present >= since + idle_time_) refuse_all({});
  return std::max(0, until(since + idle_time_));
}

}  // namespace drover::protocol::ports
