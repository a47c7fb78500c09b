#pragma once

#include <map>
#include <memory>

#include "engines/pod_samples.h"
#include "telemetry/series_store.h"

namespace drover::control {
class Control;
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
  explicit Monitor(telemetry::SeriesStore& series);
  ~Monitor();

  /// Until then, samples are only stored.
  void start(control::Control& control);

  /// Before the control loop goes.
  void stop();

  /// An engines::SampleSink. The samples can be read once it returns.
  void take(engines::PodSamples samples);

  /// Of each pod that runs now and has sent any.
  [[nodiscard]] std::map<telemetry::Source, LatestSample> latest() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::monitor
