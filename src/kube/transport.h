#pragma once

#include <set>

#include "kube/credentials.h"
#include "net/websocket.h"

namespace drover::kube {

struct Call {
  std::string method = "GET";
  std::string target;
  std::string content_type;
  std::string body;
};

/// Carries requests to one API server, and repeats those that were turned away unread: for their
/// credentials, or by a 429. Errors are as Client's. Thread-safe.
class Transport {
 public:
  Transport(Source source, RunProgram run);
  ~Transport();

  void shut_down();
  [[nodiscard]] const net::StopSignal& stop() const { return stop_; }
  [[nodiscard]] Result<Settings> settings() { return credentials_.settings(); }

  /// The reply's body, over a connection that is kept for the next.
  Result<std::string> call(const Call& asked);

  Result<> stream(const std::string& target, const net::BodySink& sink, const net::StopSignal& stop,
                  std::optional<Duration> silence);

  Result<net::WebSocket> open_websocket(const std::string& target, const std::string& protocol);

 private:
  struct Reply;
  struct Idle;
  class Interruptible;

  Result<Reply> insist(
      const std::function<Result<Reply>(const std::shared_ptr<const Access>&)>& once,
      const net::StopSignal& stop);
  Result<Reply> call_once(const Call& asked, const std::shared_ptr<const Access>& access);
  std::unique_ptr<net::ClientConnection> take_idle(const std::shared_ptr<const Access>& access);

  Credentials credentials_;
  net::StopSignal stop_;

  std::mutex mutex_;
  std::vector<Idle> idle_;
  std::set<int> streams_;  ///< Sockets that heed another signal than `stop_`.
};

}  // namespace drover::kube
