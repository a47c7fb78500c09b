#pragma once

// What the gateway counts of one service.

#include <array>
#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "telemetry/series.h"

namespace drover::serving {

using Microseconds = std::chrono::microseconds;

/// How long requests took, in eight buckets to each power of ten from 1 ms to 50 min.
struct Histogram {
  static constexpr std::size_t bound_count = 53;

  /// The upper bounds, in seconds.
  static std::span<const double> bounds();

  void add(Microseconds time);

  std::array<std::int64_t, bound_count + 1> counts{};  ///< Not cumulative. The last has no bound.
  Microseconds sum{};
};

/// What only grows, from when this server began to look after the service.
struct Totals {
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  Histogram latency;
  Histogram first_token;
  Microseconds running_time{};  ///< Of all requests together, those under way included.
  Microseconds waiting_time{};
};

struct Figures : Totals {
  std::int64_t workload = 0;
  std::string name;
  std::string project;
  std::string user;

  std::chrono::steady_clock::time_point at;
  int running = 0;
  int waiting = 0;
  int desired = 0;
  int ready = 0;
};

/// The gateway's series, for the time between the two.
std::vector<telemetry::Reading> readings_between(const Figures& earlier, const Figures& later);

}  // namespace drover::serving
