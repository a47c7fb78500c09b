#pragma once

#include <chrono>
#include <deque>

#include "model/serving.h"

namespace drover::serving {

using Moment = std::chrono::steady_clock::time_point;

/// A service at one moment. The first four only grow, from 0.
struct Load {
  std::int64_t arrivals = 0;
  double request_seconds = 0;  ///< Of all requests together, waiting or under way.
  std::int64_t timed = 0;      ///< Ended requests that no cold start has held up.
  double timed_seconds = 0;

  int open = 0;  ///< Requests that wait or are under way.
  int ready = 0;
  int desired = 0;
  bool is_rolling_out = false;
};

struct Decision {
  int replicas = 0;
  std::string why;  ///< Empty if that is what is desired already.
};

/// Says how many replicas a service should have. It adds at once, and takes away only what has not
/// been needed for a whole delay that it has seen itself.
class Autoscaler {
 public:
  /// Comes first, and starts the delays afresh. Load is averaged over about `window`.
  void configure(const ServingRules& rules, Duration window);

  /// Call it a few times in each window, and when a request finds no replica desired.
  Decision decide(Moment now, const Load& load);

 private:
  struct Sample {
    Moment at;
    Load load;
  };

  struct Need {
    Moment at;
    int replicas = 0;
  };

  void note_activity(Moment now, const Load& load);
  void remember(Moment now, const Load& load);
  void hold(Moment now, int replicas);
  [[nodiscard]] bool may_rest(Moment now) const;
  Decision measure();
  Decision measure_latency(double concurrency);
  [[nodiscard]] int within_bounds(double replicas) const;

  ServingRules rules_;
  Duration window_{};
  bool is_fresh_ = true;

  Load last_;
  Moment active_at_;
  bool is_wanted_ = false;   ///< A request has come while it was at zero.
  bool has_served_ = false;  ///< A replica has been ready since it was last at zero.

  std::deque<Sample> samples_;  ///< The first is the latest from before the window.
  Sample steady_since_;         ///< When the number of ready replicas last changed.
  int needed_for_latency_ = 0;
  std::deque<Need> needs_;  ///< Those of the delay that no later one has reached.
};

}  // namespace drover::serving
