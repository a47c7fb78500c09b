#pragma once

#include <functional>
#include <future>
#include <memory>
#include <mutex>

#include "scheduler/forecast.h"

namespace drover::control {

/// Keeps the latest forecast. A cheap one is always fresh. A costly one is used again until making
/// them takes no more than a tenth of the time, and while the next is made in the background, so it
/// may be some seconds old. Thread-safe.
class ForecastCache {
 public:
  using Version = std::pair<int, std::int64_t>;
  struct Snapshot {
    Version version;
    scheduler::Scheduler scheduler;
  };

  /// Gives a copy of the scheduler, or nothing if it still has that version.
  using Source = std::function<std::optional<Snapshot>(std::optional<Version> known)>;

  std::shared_ptr<const scheduler::Forecast> get(const Source& source);

 private:
  using Clock = std::chrono::steady_clock;

  struct Made {
    std::shared_ptr<const scheduler::Forecast> forecast;
    std::optional<Version> version;
    Clock::time_point at;
    Clock::time_point kept_until;
  };
  static Made make(Snapshot snapshot, Clock::time_point start);

  std::mutex mutex_;
  Made latest_;
  std::future<Made> next_;
};

}  // namespace drover::control
