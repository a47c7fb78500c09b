#include "monitor/counter_memory.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/format.h"
#include "telemetry/series_names.h"

namespace drover::monitor {
namespace {

using telemetry::Reading;
namespace series = telemetry::series;

/// A histogram's sum is not asked, since the order of its additions may make it fall a little.
bool was_reset(const Count& before, const Count& after) {
  if (after.buckets.empty()) return after.total < before.total;
  return std::ranges::any_of(after.buckets, [&](const auto& bucket) {
    const auto earlier = before.buckets.find(bucket.first);
    return earlier != before.buckets.end() && bucket.second < earlier->second;
  });
}

Count growth_between(const Count& before, Count after) {
  if (was_reset(before, after)) return after;
  const auto has_same_bound = [](const auto& a, const auto& b) { return a.first == b.first; };
  // What fell into which bucket cannot be told.
  if (!std::ranges::equal(before.buckets, after.buckets, has_same_bound)) return {};
  after.total = std::max(after.total - before.total, 0.0);
  for (auto& [bound, count] : after.buckets) count -= before.buckets.at(bound);
  return after;
}

}  // namespace

bool CounterMemory::admit_bounds(std::string_view name, const Count& count) {
  std::set<double>& known = bounds_[name];
  for (const auto& [bound, amount] : count.buckets) {
    if (known.size() < most_buckets) known.insert(bound);
    if (known.contains(bound)) continue;
    has_too_many_bounds_ = true;
    return false;
  }
  return true;
}

std::vector<Reading> CounterMemory::growth_to(const Counts& counts) {
  std::map<std::string_view, Count> sums;
  for (const auto& [key, count] : counts) {
    if (!admit_bounds(key.first, count)) continue;
    const auto [last, is_new] = last_.try_emplace(key);
    const Count grown = is_new ? count : growth_between(last->second, count);
    last->second = count;
    const bool is_histogram = !count.buckets.empty();
    if (is_histogram && (grown.buckets.empty() || grown.buckets.rbegin()->second <= 0)) continue;
    Count& sum = sums[key.first];
    sum.total += grown.total;
    for (const auto& [bound, amount] : grown.buckets) sum.buckets[bound] += amount;
  }
  if (last_.size() > 2 * most_label_sets) last_ = counts;

  std::vector<Reading> readings;
  for (const auto& [name, sum] : sums) {
    const std::string_view label = sum.buckets.empty() ? "" : series::sum_of_all;
    readings.push_back({name, std::string(label), sum.total, Reading::Kind::growth});
    for (const auto& [bound, amount] : sum.buckets) {
      readings.push_back(
          {name, std::isinf(bound) ? std::string(series::last_bucket) : formatted("{}", bound),
           amount, Reading::Kind::growth});
    }
  }
  return readings;
}

}  // namespace drover::monitor
