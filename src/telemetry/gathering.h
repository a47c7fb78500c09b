#pragma once

// Works out one metric type from tracks that come one at a time, and keeps none of them.

#include <memory>

#include "telemetry/charts.h"

namespace drover::telemetry {

/// The whole range as one cell, by label, of the series that others are measured against, and of
/// histograms. Those are read first.
using Outline = std::map<std::pair<Source, std::string>, std::map<std::string, Cell>>;

struct Canvas {
  const Charted& charted;
  const Steps& steps;
  const Outline& outline;
  std::size_t most_gpus = 0;  ///< That get lines of their own.
};

struct Drawn {
  std::map<std::string, std::string> labels;
  std::string title;
  Curve line;
};

class Gathering {
 public:
  virtual ~Gathering() = default;

  /// `pod` is null for a track of the gateway's.
  virtual void take(const Track& track, const ChartedPod* pod) = 0;
  [[nodiscard]] virtual std::vector<Drawn> finish() const = 0;

  /// What it had no room for.
  [[nodiscard]] virtual std::string warning() const { return {}; }
};

/// Of the formulas up to `held`.
std::unique_ptr<Gathering> gather_levels(const Metric& metric, const Canvas& canvas);

/// Of the rest. Only those sources count that `is_wanted`.
std::unique_ptr<Gathering> gather_growth(const Metric& metric, const Canvas& canvas,
                                         const std::function<bool(const Source&)>& is_wanted);

}  // namespace drover::telemetry
