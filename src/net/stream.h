#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <span>
#include <string_view>

#include "base/fd.h"
#include "base/result.h"
#include "net/tls_session.h"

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

  /// Sleeps for that long. False if it is raised by then.
  [[nodiscard]] bool sleep(Duration length) const;

  /// Readable once raised.
  [[nodiscard]] int descriptor() const { return event_.get(); }

 private:
  Fd event_;
  std::atomic<bool> raised_ = false;
};

/// A connected socket, perhaps with TLS, whose calls block until a deadline or a stop signal. It
/// never raises SIGPIPE.
class Stream {
 public:
  explicit Stream(Fd socket, const StopSignal* stop = nullptr)
      : socket_(std::move(socket)), stop_(stop) {}

  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&&) = delete;

  /// Shakes hands as a client of `host`, whose certificate must be good; all that follows is TLS.
  Result<> connect_tls(const TlsContext& context, const std::string& host, Deadline deadline);

  /// Shakes hands as a server. False, with nothing read, if the peer begins with something else.
  Result<bool> accept_tls(const TlsContext& context, Deadline deadline);

  /// At least one byte, or 0 if the peer has finished.
  Result<std::size_t> receive(std::span<char> buffer, Deadline deadline);

  /// After the stop signal, a peer has only a moment more to take what is sent.
  Result<> send(std::string_view bytes, Deadline deadline = never);

  /// Like `send`, but gives up with false as soon as the peer has something to say.
  Result<bool> send_unless_answered(std::string_view bytes, Deadline deadline = never);

  /// These do not block. TlsSession says how to call them.
  Result<Step> receive_some(std::span<char> buffer);
  Result<Step> send_some(std::string_view bytes);
  void finish_sending();

  [[nodiscard]] bool has_tls() const { return tls_ != nullptr; }
  [[nodiscard]] bool stopping() const { return stop_ != nullptr && stop_->raised(); }
  [[nodiscard]] bool peer_has_closed() const;

  [[nodiscard]] int descriptor() const { return socket_.get(); }

  /// Only for a stream without TLS.
  Fd release() { return std::move(socket_); }

 private:
  /// The events that came; none if the stop signal came first.
  Result<short> await(short events, Deadline deadline, bool heed_stop);
  Result<> shake_hands(const TlsContext& context, const std::string& host, Deadline deadline);

  Fd socket_;
  std::unique_ptr<TlsSession> tls_;
  const StopSignal* stop_;
  std::optional<Deadline> last_chance_;
};

}  // namespace drover::net
