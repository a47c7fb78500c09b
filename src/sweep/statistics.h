#pragma once

// The statistics of a list of finite numbers. What is undefined, or too large for a double, is
// nothing: never NaN or infinity.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/results_report.h"

namespace drover::sweep {

struct Moments {
  std::optional<Estimate> mean;  ///< With no interval unless the numbers differ.
  std::optional<double> stddev;
  std::optional<double> variance;  ///< Of a sample: divided by one less than the count.
};
Moments moments_of(std::span<const double> numbers);

/// For the first 1, 2, 3... numbers, from 20 on in steps of a tenth, and last for all of them.
std::vector<RunningMean> running_means_of(std::span<const double> numbers);

/// Keeps `most` of some different numbers, in their order, as if at random. Those that are kept
/// from a list are kept from any part of it too, so a sample changes little as its sweep goes on.
void keep_sample(std::vector<std::int64_t>& items, std::size_t most);

/// Between the two nearest of some numbers that are in order, in proportion.
double percentile_of(std::span<const double> sorted, int percent);

/// Bins of one width, of which the last includes `max`. A single one if `min` is `max`.
std::vector<std::int64_t> histogram_of(std::span<const double> numbers, double min, double max);

/// The places of `numbers`, from the lowest number's on. Those of NaNs are left out.
std::vector<std::uint32_t> order_of(std::span<const double> numbers);

/// The rank from 1 of each number that is in `order`, and 0 for any other. Ties share their mean.
std::vector<double> ranks_of(std::span<const double> numbers, std::span<const std::uint32_t> order);

/// Spearman's coefficient, from two lists of ranks that have their zeros in the same places.
std::optional<double> rank_correlation(std::span<const double> left, std::span<const double> right);

/// What it exceeds by chance one time in 20, for this many pairs.
std::optional<double> chance_correlation(std::int64_t count);

/// The root of the share of the ranks' variance that lies between categories, less what chance
/// would put there. Categories are whole numbers from 0.
std::optional<double> correlation_ratio(std::span<const double> categories,
                                        std::span<const double> ranks);

struct SobolIndices {
  std::optional<Estimate> first_order;
  std::optional<Estimate> total_order;
};

/// From a result at the points A, at the points B, and at A with one factor's value from B.
SobolIndices sobol_indices(std::span<const double> a, std::span<const double> b,
                           std::span<const double> mixed);

}  // namespace drover::sweep
