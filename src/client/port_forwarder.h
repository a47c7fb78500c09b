#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "client/pod_access.h"
#include "protocol/dialer.h"

namespace drover::client {

/// A port of this machine, and where in a pod it leads.
struct Forward {
  std::optional<std::uint16_t> local_port;  ///< If none, the destination's, or else any.
  std::string remote;                       ///< As it was given.
  protocol::ports::Destination destination;
  Fd listener;
  net::HostPort address;

  Result<> listen(const std::string& host);
  [[nodiscard]] bool is_on_loopback() const;
};

/// Carries the connections of all forwards over one WebSocket, and over another when that is lost.
class PortForwarder {
 public:
  /// `warn` is told, on any thread, why a connection failed, unless that is why the last one did.
  PortForwarder(const Address& server, PodTarget target, std::function<void(const Error&)> warn);

  /// So that a refusal comes before anything listens.
  Result<> open_first_stream();

  /// Returns only when the server no longer knows the caller or the workload.
  Failure serve(const std::vector<Forward>& forwards);

 private:
  Result<Fd> open_stream();
  void admit(const Forward& forward);
  void hear(const Result<>& outcome);

  Transport transport_;
  PodTarget target_;
  std::function<void(const Error&)> warn_;
  std::unique_ptr<ExecChannel> channel_;
  Fd first_stream_;

  std::mutex mutex_;
  Error last_problem_;
  bool has_given_up_ = false;
  net::StopSignal stop_;
  protocol::ports::Dialer dialer_;
};

}  // namespace drover::client
