#include "control/forecast_cache.h"

namespace drover::control {
namespace {

/// Runs outlast their predictions even while nothing else changes.
constexpr Duration longest_life = 1s;

}  // namespace

std::shared_ptr<const scheduler::Forecast> ForecastCache::get(const Source& source) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point start = Clock::now();
  if (start < kept_until_) return forecast_;
  auto snapshot = source(start - made_at_ < longest_life ? version_ : std::nullopt);
  if (!snapshot) return forecast_;
  version_ = snapshot->version;
  forecast_ = std::make_shared<const scheduler::Forecast>(
      scheduler::forecast(std::move(snapshot->scheduler)));
  made_at_ = Clock::now();
  if (forecast_->was_costly) kept_until_ = made_at_ + 9 * (made_at_ - start);
  return forecast_;
}

}  // namespace drover::control
