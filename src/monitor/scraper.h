#pragma once

#include <memory>

#include "telemetry/series_store.h"

namespace drover::control {
class Control;
}

namespace drover::engines {
class PortLinks;
}

namespace drover::store {
class Store;
}

namespace drover::monitor {

/// Stores what the model servers of inference workloads tell of themselves. It goes straight to
/// each replica, so the gateway counts nothing of it. Thread-safe.
class Scraper {
 public:
  Scraper(store::Store& store, telemetry::SeriesStore& series);
  ~Scraper();

  /// Before the gateway sends any request to a replica.
  Result<> start(const control::Control& control, engines::PortLinks& port_links);

  /// Before those two go.
  void stop();

  /// May come before `start`, and after `stop`. It does not wait.
  void note_change(std::int64_t workload);

  /// For a replica that has served its last request: begins its last scrape, and says whether it
  /// may be stopped now. After ten seconds it may, whatever its server does. It does not wait.
  bool finish(const telemetry::Source& replica);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::monitor
