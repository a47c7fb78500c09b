#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "net/message_reader.h"

namespace drover::net {

/// A connection to an application.
struct Upstream {
  Upstream(Fd socket, const StopSignal& stop) : stream(std::move(socket), &stop) {}

  Stream stream;
  MessageReader reader{stream};
  Deadline idle_since;
};

/// The connections to one application that are between requests. Thread-safe.
class IdleUpstreams {
 public:
  /// The latest, if it has been idle no longer than that and is still open; else null.
  std::unique_ptr<Upstream> take(Clock::duration longest_rest);
  void keep(std::unique_ptr<Upstream> upstream);
  void close_old();
  void close_all();

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Upstream>> idle_;  ///< The oldest first.
};

inline constexpr std::chrono::seconds longest_upstream_rest{30};

}  // namespace drover::net
