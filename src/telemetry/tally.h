#pragma once

// Puts the series of several pods together, step by step.

#include <optional>
#include <vector>

#include "telemetry/series.h"

namespace drover::telemetry {

struct Period {
  TimePoint from;
  TimePoint until;
};

Period period_of(const Steps& steps, std::size_t step);

/// A value for each step, or a gap.
using Curve = std::vector<std::optional<double>>;

/// The mean in each step. One in which no reading ended has the mean of the reading that spans it.
/// `interval` is the time between readings.
Curve line_of(const Track& track, const Steps& steps, Duration interval);

/// Each pod counts by the part of a step for which it ran, and not by how many of its samples
/// happened to end there.
class Tally {
 public:
  Tally(const Steps& steps, Duration interval)
      : steps_(steps), interval_(interval), slots_(steps.count) {}

  /// Pods are not sampled at the same moment. So for `lag` after its last value, and briefly before
  /// its first, a pod counts with that value in the steps in which another has one.
  void add(const Curve& line, Period life, Duration lag);
  void add_constant(double value, Period life);

  /// Of all the pods, over the part of the step in which any ran.
  [[nodiscard]] Curve sums() const;
  [[nodiscard]] Curve means() const;

  /// Values times seconds.
  [[nodiscard]] double integral(std::size_t step) const { return slots_[step].integral; }

  /// 0 if no pod counts there.
  [[nodiscard]] double mean_at(std::size_t step) const;

  /// The seconds in which any ran.
  [[nodiscard]] double covered(std::size_t step) const;

 private:
  struct Slot {
    double integral = 0;
    double seconds = 0;
    bool is_measured = false;
    std::vector<Period> periods;
  };

  void count(std::size_t step, double value, Period life, bool is_measured);

  Steps steps_;
  Duration interval_;
  std::vector<Slot> slots_;
};

}  // namespace drover::telemetry
