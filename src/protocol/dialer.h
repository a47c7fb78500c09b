#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <thread>

#include "base/time.h"
#include "protocol/multiplexer.h"

namespace drover::protocol::ports {

/// The dialling end of ports.h, for one pod. It opens a stream when it has none, and has a thread
/// for as long as it has a stream or connections. Thread-safe.
class Dialer {
 public:
  /// Gives a stream that is ready for its first frame. Called on the dialer's thread.
  using Opener = std::function<Result<Fd>()>;

  /// Called once, on any thread. It must not call the dialer.
  using Answer = std::function<void(Result<>)>;

  /// A stream is closed after `idle_time` with no connections.
  Dialer(Opener opener, Duration idle_time);

  /// Cuts all connections.
  ~Dialer();

  /// Joins the socket to the destination, or else closes it. Does not wait. If the pod hands over
  /// the connection itself, the socket is closed, and `take` gets that before the answer.
  void dial(Fd socket, Destination destination, Answer answer, std::function<void(Fd)> take = {});

  [[nodiscard]] bool is_at_rest() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Request {
    Fd socket;
    Destination destination;
    Answer answer;
    std::function<void(Fd)> take;
    Clock::time_point due;
  };

  void run();
  bool take_requests();
  Result<> open_stream();
  void ask_for(ConnectionId id, const Request& request);
  Result<> hear(char channel, ConnectionId id, std::string_view rest);
  void refuse_all(const Error& why);
  int keep_time();
  void wake() const;

  Opener opener_;
  Duration idle_time_;

  mutable std::mutex mutex_;
  std::vector<Request> fresh_;
  bool is_running_ = false;
  bool is_stopping_ = false;
  Fd wake_;
  std::thread thread_;

  // The thread's own.
  Multiplexer multiplexer_;
  std::map<ConnectionId, Request> waiting_;
  ConnectionId last_id_ = 0;
  bool is_ready_ = false;
  bool pod_can_hand_over_ = false;
  std::optional<Clock::time_point> idle_since_;
};

}  // namespace drover::protocol::ports
