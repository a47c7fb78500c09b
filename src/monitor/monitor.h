#pragma once

#include <map>
#include <memory>

#include "engines/pod_samples.h"
#include "telemetry/series_store.h"

namespace drover::control {
class Control;
}

namespace drover::store {
class Store;
}

namespace drover::monitor {

struct LatestSample {
  protocol::Sample sample;
  std::map<int, TimePoint> idle_since;  ///< By index, the GPUs that do nothing now.
};

/// Stores pods' samples, and applies projects' rules to idle GPUs, on a thread of its own.
/// Thread-safe.
class Monitor {
 public:
  Monitor(store::Store& store, telemetry::SeriesStore& series);
  ~Monitor();

  /// Until then, samples are kept.
  void start(control::Control& control);

  /// Before the control loop goes.
  void stop();

  /// An engines::SampleSink.
  void take(engines::PodSamples samples);

  /// Of each pod that runs now and has sent any.
  [[nodiscard]] std::map<telemetry::Source, LatestSample> latest() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::monitor
