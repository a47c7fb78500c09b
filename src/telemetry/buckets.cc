#include "telemetry/buckets.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <limits>

#include "base/format.h"
#include "telemetry/series_names.h"

namespace drover::telemetry {
namespace {

/// A count that is below the one before it, or above it only by rounding, takes its value.
void make_rising(Buckets& buckets) {
  constexpr double rounding = 1e-12;
  for (std::size_t i = 1; i < buckets.size(); ++i) {
    const double before = buckets[i - 1].count;
    double& count = buckets[i].count;
    if (count - before < rounding * (count + before)) count = before;
  }
}

double count_up_to(double bound, const Buckets& buckets) {
  const auto above = std::ranges::lower_bound(buckets, bound, {}, &Bucket::bound);
  if (above == buckets.end()) return buckets.back().count;
  if (above->bound == bound) return above->count;
  const Bucket below = above == buckets.begin() ? Bucket{} : *std::prev(above);
  if (bound <= below.bound) return 0;
  // In the bucket that has no end, this adds nothing.
  return below.count +
         (above->count - below.count) * (bound - below.bound) / (above->bound - below.bound);
}

bool has_observations(const Buckets& buckets) {
  return !buckets.empty() && buckets.back().count > 0;
}

}  // namespace

std::optional<double> bound_of(std::string_view label) {
  if (label == series::last_bucket) return std::numeric_limits<double>::infinity();
  double bound = 0;
  const char* const end = std::to_address(label.end());
  const auto parsed = std::from_chars(std::to_address(label.begin()), end, bound);
  if (parsed.ec != std::errc{} || parsed.ptr != end || !std::isfinite(bound)) return std::nullopt;
  return bound;
}

std::string label_of(double bound) {
  return std::isinf(bound) ? std::string(series::last_bucket) : formatted("{}", bound);
}

Buckets merge(std::span<const Buckets> histograms) {
  Buckets merged;
  for (const Buckets& buckets : histograms) {
    if (!has_observations(buckets)) continue;
    for (const Bucket& bucket : buckets) merged.push_back({bucket.bound, 0});
  }
  std::ranges::sort(merged, {}, &Bucket::bound);
  merged.erase(std::ranges::unique(merged).begin(), merged.end());
  for (const Buckets& buckets : histograms) {
    if (!has_observations(buckets)) continue;
    for (Bucket& bucket : merged) bucket.count += count_up_to(bucket.bound, buckets);
  }
  make_rising(merged);
  return merged;
}

std::optional<double> quantile(double share, Buckets buckets) {
  if (buckets.size() < 2 || !std::isinf(buckets.back().bound)) return std::nullopt;
  make_rising(buckets);
  if (!has_observations(buckets)) return std::nullopt;
  const double rank = share * buckets.back().count;
  const auto endless = std::prev(buckets.end());
  const auto found = std::ranges::lower_bound(buckets.begin(), endless, rank, {}, &Bucket::count);
  if (found == endless) return std::prev(endless)->bound;
  const bool is_first = found == buckets.begin();
  if (is_first && found->bound <= 0) return found->bound;
  const Bucket below = is_first ? Bucket{} : *std::prev(found);
  if (found->count == below.count) return std::nullopt;
  return below.bound +
         (found->bound - below.bound) * ((rank - below.count) / (found->count - below.count));
}

}  // namespace drover::telemetry
