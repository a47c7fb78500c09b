#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <span>
#include <string_view>

#include "base/fd.h"
#include "base/result.h"

namespace drover::net {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
inline constexpr Deadline never = Deadline::max();

/// Tells threads to give up, also those that are in poll(). Once raised it stays raised.
class StopSignal {
 public:
  StopSignal();

  void raise();
  [[nodiscard]] bool raised() const { return raised_; }

  /// Readable once raised.
  [[nodiscard]] int descriptor() const { return event_.get(); }

 private:
  Fd event_;
  std::atomic<bool> raised_ = false;
};

/// A connected socket whose calls block until a deadline or a stop signal. It never raises SIGPIPE.
class Stream {
 public:
  explicit Stream(Fd socket, const StopSignal* stop = nullptr)
      : socket_(std::move(socket)), stop_(stop) {}

  /// At least one byte, or 0 if the peer has finished.
  Result<std::size_t> receive(std::span<char> buffer, Deadline deadline);

  /// After the stop signal, a peer has only a moment more to take what is sent.
  Result<> send(std::string_view bytes, Deadline deadline = never);

  /// Like `send`, but gives up with false as soon as the peer has something to say.
  Result<bool> send_unless_answered(std::string_view bytes);

  [[nodiscard]] bool stopping() const { return stop_ != nullptr && stop_->raised(); }
  [[nodiscard]] bool peer_has_closed() const;

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  Fd release() { return std::move(socket_); }

 private:
  /// The events that came; none if the stop signal came first.
  Result<short> await(short events, Deadline deadline, bool heed_stop);
  Result<std::size_t> send_some(std::string_view bytes);

  Fd socket_;
  const StopSignal* stop_;
  std::optional<Deadline> last_chance_;
};

}  // namespace drover::net
