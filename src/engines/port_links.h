#pragma once

#include <memory>

#include "engines/engine.h"

namespace drover::engines {

/// Something in a pod to connect to.
struct PodAddress {
  std::string key;  ///< The attempt's.
  std::size_t rank = 0;
  int port = 0;          ///< On the pod's loopback; or else
  std::string variable;  ///< the pod's variable that holds a port, or a socket's path.
};

/// Connections into pods, on any engine. All those of one pod share one exec stream, since on a
/// cluster a stream is a job step. A pod on this machine hands over the socket itself. Thread-safe.
class PortLinks {
 public:
  explicit PortLinks(Engine& engine);

  /// Cuts the connections that it carries.
  ~PortLinks();

  /// A stream socket to what listens there, half-close included. Each goes at its own reader's
  /// pace. The error is Unavailable, and says why, if nothing listens or the pod is out of reach.
  /// `is_abandoned` is asked now and then while the pod has yet to answer.
  Result<Fd> dial(const PodAddress& address, const std::function<bool()>& is_abandoned = {});

  /// Finds out whether `dial` would succeed, and does not wait. `answer` is called once, on any
  /// thread and perhaps at once, and must not call back here.
  void knock(const PodAddress& address, std::function<void(Result<>)> answer);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::engines
