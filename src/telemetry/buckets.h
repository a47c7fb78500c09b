#pragma once

// Histograms, as Prometheus has them.

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace drover::telemetry {

/// How many observations were no greater than `bound`.
struct Bucket {
  double bound = 0;
  double count = 0;

  bool operator==(const Bucket&) const = default;
};

/// In the order of their bounds, of which the last is infinity.
using Buckets = std::vector<Bucket>;

/// The bound that a series' label stands for; nothing for the sum.
std::optional<double> bound_of(std::string_view label);
std::string label_of(double bound);

/// Their sum, over all the bounds of those that have observations. Where one lacks a bound, its
/// observations are taken to be spread evenly over the bucket around it.
Buckets merge(std::span<const Buckets> histograms);

/// What Prometheus' histogram_quantile gives for a `share` from 0 to 1; nothing for its NaN.
std::optional<double> quantile(double share, Buckets buckets);

}  // namespace drover::telemetry
