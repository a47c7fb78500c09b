#pragma once

// What goes into the store of time series, and what comes out.

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace drover::telemetry {

/// A pod, or with no position the workload as a whole.
struct Source {
  static constexpr std::int64_t whole_workload = -1;

  std::int64_t workload = 0;
  std::int64_t position = whole_workload;
  int attempt = 0;
  int rank = 0;

  auto operator<=>(const Source&) const = default;
};

/// A level, or a rate, that held over a span of time; or how much something grew in it. A counter
/// is stored as its growth, so that no reader has to know of resets.
struct Reading {
  enum class Kind : std::uint8_t { level, growth };

  std::string_view name;  ///< One of series_names.h.
  std::string label;      ///< A GPU's index, a bucket's upper bound, or nothing.
  double value = 0;
  Kind kind = Kind::level;
};

/// The readings of one series in one step.
struct Cell {
  double total = 0;    ///< The growth; of a level, its integral over `seconds`.
  double seconds = 0;  ///< How long they cover. With none, there is no reading.
  double peak = 0;     ///< Of a level.

  [[nodiscard]] bool is_empty() const { return seconds <= 0; }

  /// The mean of a level, or the growth in a second.
  [[nodiscard]] double mean() const { return total / seconds; }
};

/// Step N has the readings that ended after `start + N * step`, and no later than one step on.
struct Steps {
  TimePoint start;
  Duration step{};
  std::size_t count = 0;
};

struct Track {
  Source source;
  std::string name;
  std::string label;
  std::vector<Cell> cells;  ///< One for each step.
};

}  // namespace drover::telemetry
