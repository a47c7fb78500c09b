#include "telemetry/series_steps.h"

#include <algorithm>

namespace drover::telemetry {
namespace {

Duration rounded_up(Duration length, Duration width) {
  return (length + width - 1ms) / width * width;
}

std::size_t finest_tier_from(TimePoint start, const Reach& reach) {
  start = std::max(start, reach.oldest);
  std::size_t tier = 0;
  while (tier + 1 < tiers.size() && reach.horizons.at(tier) > start) ++tier;
  return tier;
}

}  // namespace

Steps Reach::steps_for(TimePoint start, TimePoint end, std::size_t most) const {
  const auto count = static_cast<std::int64_t>(std::clamp<std::size_t>(most, 1, INT32_MAX));
  end = std::max(end, start + 1ms);
  const auto least_step = [&] {
    return std::max((end - start + Duration(count - 1)) / count, interval);
  };
  // A coarser tier is quicker to read, and will do where its edges hardly show.
  const Duration widest = std::min(least_step(), (end - start) / 100);
  std::size_t tier = finest_tier_from(start, *this);
  while (tier + 1 < tiers.size() && tiers.at(tier + 1).width <= widest) ++tier;
  const Duration width = tiers.at(tier).width;
  start -= (start.time_since_epoch() % width + width) % width;
  const Duration step = rounded_up(least_step(), width);
  return {start, step, static_cast<std::size_t>(rounded_up(end - start, step) / step)};
}

Window Reach::window_of(const Steps& steps) const {
  const auto fits = [&](Duration width) {
    return steps.step % width == 0ms && steps.start.time_since_epoch() % width == 0ms;
  };
  std::size_t tier = finest_tier_from(steps.start, *this);
  while (tier + 1 < tiers.size() && fits(tiers.at(tier + 1).width)) ++tier;
  return {tier, std::max(steps.start, oldest),
          steps.start + steps.step * static_cast<std::int64_t>(steps.count)};
}

void Tracks::add(const std::vector<Line>& lines) {
  for (const Line& line : lines) {
    std::vector<Cell>* cells = nullptr;
    for (const Point& point : line.points) {
      if (point.at <= window_.start || point.at > window_.end) continue;
      if (cells == nullptr) {
        cells = &cells_.try_emplace({line.name, line.label}, steps_.count).first->second;
      }
      Cell& cell =
          (*cells)[static_cast<std::size_t>((point.at - steps_.start - 1ms) / steps_.step)];
      cell.peak = cell.is_empty() ? point.peak : std::max(cell.peak, point.peak);
      cell.total += point.total;
      cell.seconds += std::chrono::duration<double>(point.span).count();
    }
  }
}

void Tracks::hand_over(const Source& source, const std::function<void(Track)>& take) {
  for (auto& [key, cells] : cells_) take({source, key.first, key.second, std::move(cells)});
}

}  // namespace drover::telemetry
