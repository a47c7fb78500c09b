#pragma once

// Which tier answers a question, and how its points are summed into steps.

#include <functional>
#include <map>

#include "telemetry/series_file.h"

namespace drover::telemetry {

/// What a store still has.
struct Reach {
  Horizons horizons{};
  TimePoint oldest;     ///< By its retention.
  Duration interval{};  ///< Between readings.

  /// As SeriesStore::steps_for.
  [[nodiscard]] Steps steps_for(TimePoint start, TimePoint end, std::size_t most) const;

  /// The coarsest tier that gives those steps exactly, or else the finest that has their time.
  [[nodiscard]] Window window_of(const Steps& steps) const;
};

/// Sums the points of one source, by series and step.
class Tracks {
 public:
  Tracks(const Steps& steps, const Window& window) : steps_(steps), window_(window) {}

  void add(const std::vector<Line>& lines);
  void hand_over(const Source& source, const std::function<void(Track)>& take);

 private:
  Steps steps_;
  Window window_;
  std::map<std::pair<std::string, std::string>, std::vector<Cell>> cells_;
};

}  // namespace drover::telemetry
