#include "control/forecast_cache.h"

namespace drover::control {
namespace {

/// Runs outlast their predictions even while nothing else changes.
constexpr Duration longest_life = 1s;

/// A forecast that took longer than this to make is not waited for again,
constexpr Duration longest_wait = 40ms;

/// unless the one at hand is this far past its time.
constexpr Duration longest_overdue = 30s;

}  // namespace

ForecastCache::Made ForecastCache::make(Snapshot snapshot, Clock::time_point start) {
  Made made{.forecast = std::make_shared<const scheduler::Forecast>(
                scheduler::forecast(std::move(snapshot.scheduler))),
            .version = snapshot.version,
            .at = Clock::now()};
  made.kept_until = made.forecast->was_costly ? made.at + 9 * (made.at - start) : made.at;
  return made;
}

std::shared_ptr<const scheduler::Forecast> ForecastCache::get(const Source& source) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point start = Clock::now();
  if (next_.valid()) {
    if (next_.wait_for(0s) != std::future_status::ready) return latest_.forecast;
    latest_ = next_.get();
  }
  if (start < latest_.kept_until) return latest_.forecast;
  auto snapshot = source(start - latest_.at < longest_life ? latest_.version : std::nullopt);
  if (!snapshot) return latest_.forecast;
  if (latest_.kept_until - latest_.at > 9 * longest_wait &&
      start - latest_.kept_until < longest_overdue) {
    next_ = std::async(std::launch::async, make, std::move(*snapshot), start);
  } else {
    latest_ = make(std::move(*snapshot), start);
  }
  return latest_.forecast;
}

}  // namespace drover::control
