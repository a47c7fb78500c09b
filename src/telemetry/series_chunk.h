#pragma once

// How the series of one source are packed for the disk.

#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace drover::telemetry {

/// One reading, or all those that ended in the minute, ten minutes or hour that ends `at`.
struct Point {
  TimePoint at;
  Duration span{};
  double total = 0;
  double peak = 0;

  bool operator==(const Point&) const = default;
};

struct Line {
  std::string name;
  std::string label;
  std::vector<Point> points;

  bool operator==(const Line&) const = default;
};

/// The integral of a level that held for `span`. A total that is exactly this takes no room.
inline double integral_of(double level, Duration span) {
  return level * std::chrono::duration<double>(span).count();
}

/// Loses nothing. Lines with the same times share them, and a value that repeats is written once.
std::string pack(const std::vector<Line>& lines);

/// The lines with one of `names`, or all if there are none. It stops at what makes no sense.
std::vector<Line> unpack(std::string_view bytes, const std::vector<std::string_view>& names = {});

/// One line for each name and label, in their order, with its points in order of time.
std::vector<Line> merged(std::vector<Line> lines);

/// Of merged lines: one point for each `width` since 1970 in which any ended.
std::vector<Line> rolled_up(std::vector<Line> lines, Duration width);

}  // namespace drover::telemetry
