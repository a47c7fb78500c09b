#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "scheduler/forecast.h"

namespace drover::control {

/// Keeps the latest forecast. A cheap one is always fresh. A costly one is used again until making
/// them takes no more than a tenth of the time, so it may be a few seconds old. Thread-safe.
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

  std::mutex mutex_;
  std::shared_ptr<const scheduler::Forecast> forecast_;
  std::optional<Version> version_;
  Clock::time_point made_at_;
  Clock::time_point kept_until_;
};

}  // namespace drover::control
