#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "scheduler/amount.h"

namespace drover::scheduler {

/// The moment at which use is read, and how fast it fades.
struct Fading {
  TimePoint now;
  Duration half_life;

  /// The recent use of one who has always held the whole cluster.
  [[nodiscard]] double saturation() const { return seconds_of(half_life) / std::numbers::ln2; }

  /// The part of a use that has faded since then.
  [[nodiscard]] double faded_since(TimePoint then) const {
    return then >= now ? 0 : -std::expm1(-seconds_of(now - then) / saturation());
  }
};

/// Recent use, in seconds of the whole cluster.
struct Meter {
  double use = 0;
  TimePoint at;
  double held = 0;  ///< The part of the cluster that has been held since `at`.

  [[nodiscard]] double read(const Fading& fading) const {
    return use + (held * fading.saturation() - use) * fading.faded_since(at);
  }

  /// Counts `size` more, or less, as held from `since` on.
  void hold(double size, TimePoint since, const Fading& fading) {
    use = read(fading) + size * fading.saturation() * fading.faded_since(since);
    at = fading.now;
    held += size;
    if (held < 1e-12) held = 0;  // What rounding has left.
  }
};

}  // namespace drover::scheduler
