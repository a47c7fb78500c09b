#pragma once

#include <future>
#include <list>

#include "engines/port_links.h"
#include "net/stream.h"

namespace drover::serving {

/// Finds out whether a replica with no probe is ready. A model server may listen long before it can
/// serve, and says so with 503. Not thread-safe.
class Greeter {
 public:
  explicit Greeter(engines::PortLinks& port_links) : port_links_(port_links) {}
  Greeter(const Greeter&) = delete;
  Greeter& operator=(const Greeter&) = delete;

  /// Those that are under way are answered first.
  ~Greeter();

  /// Does not wait. `answer` is called once, on any thread.
  void greet(const engines::PodAddress& address, const std::function<void(bool is_ready)>& answer);

 private:
  [[nodiscard]] bool is_ready(const engines::PodAddress& address) const;

  engines::PortLinks& port_links_;
  net::StopSignal stop_;
  std::list<std::future<void>> greetings_;
};

}  // namespace drover::serving
