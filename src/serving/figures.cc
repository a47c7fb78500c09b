#include "serving/figures.h"

#include <algorithm>

#include "telemetry/series_names.h"

namespace drover::serving {
namespace {

using telemetry::Reading;
namespace series = telemetry::series;

constexpr std::array<double, Histogram::bound_count> upper_bounds = [] {
  constexpr std::array<double, 8> steps{1000, 1500, 2000, 2500, 3000, 4000, 5000, 7500};
  std::array<double, Histogram::bound_count> bounds{};
  double decade = 1;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    if (i > 0 && i % steps.size() == 0) decade *= 10;
    bounds[i] = steps[i % steps.size()] * decade / 1e6;
  }
  return bounds;
}();

double in_seconds(std::chrono::duration<double> time) {
  return time.count();
}

Reading growth(std::string_view name, std::string label, double amount) {
  return {name, std::move(label), amount, Reading::Kind::growth};
}

void add_growth(std::string_view name, const Histogram& earlier, const Histogram& later,
                std::vector<Reading>& readings) {
  if (earlier.counts == later.counts) return;
  std::int64_t so_far = 0;
  for (std::size_t i = 0; i < later.counts.size(); ++i) {
    so_far += later.counts[i] - earlier.counts[i];
    std::string label = i < upper_bounds.size() ? formatted("{}", upper_bounds[i])
                                                : std::string(series::last_bucket);
    readings.push_back(growth(name, std::move(label), static_cast<double>(so_far)));
  }
  readings.push_back(
      growth(name, std::string(series::sum_of_all), in_seconds(later.sum - earlier.sum)));
}

}  // namespace

std::span<const double> Histogram::bounds() {
  return upper_bounds;
}

void Histogram::add(Microseconds time) {
  const auto place =
      std::ranges::lower_bound(upper_bounds, in_seconds(time)) - upper_bounds.begin();
  ++counts[static_cast<std::size_t>(place)];
  sum += time;
}

std::vector<Reading> readings_between(const Figures& earlier, const Figures& later) {
  const std::chrono::duration<double, std::micro> span = later.at - earlier.at;
  std::vector<Reading> readings{
      growth(series::requests_succeeded, "",
             static_cast<double>(later.succeeded - earlier.succeeded)),
      growth(series::requests_failed, "", static_cast<double>(later.failed - earlier.failed)),
      {series::requests_running, "", (later.running_time - earlier.running_time) / span},
      {series::requests_waiting, "", (later.waiting_time - earlier.waiting_time) / span},
      {series::replicas_desired, "", static_cast<double>(later.desired)},
      {series::replicas_ready, "", static_cast<double>(later.ready)}};
  add_growth(series::request_latency, earlier.latency, later.latency, readings);
  add_growth(series::first_token, earlier.first_token, later.first_token, readings);
  return readings;
}

}  // namespace drover::serving
