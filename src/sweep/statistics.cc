#include "sweep/statistics.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "sweep/interval.h"

namespace drover::sweep {
namespace {

/// Its range holds the fourth power of any double.
using Wide = long double;

constexpr std::size_t most_bins = 20;

std::optional<double> narrowed(Wide number) {
  if (!(std::abs(number) <= std::numeric_limits<double>::max())) return std::nullopt;
  return static_cast<double>(number);
}

bool is_constant(std::span<const double> numbers) {
  return std::ranges::adjacent_find(numbers, std::not_equal_to{}) == numbers.end();
}

Wide mean_of(std::span<const double> numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), Wide{}) / numbers.size();
}

/// `value` is the mean of `count` terms, whose squared distances from it add up to `squares`.
std::optional<Estimate> estimate_of(Wide value, Wide squares, std::size_t count) {
  const std::optional<double> centre = narrowed(value);
  if (!centre) return std::nullopt;
  const std::optional<double> unit = mean_half_width(static_cast<std::int64_t>(count), 1);
  if (!unit) return Estimate{*centre};
  const Wide reach = *unit * std::sqrt(squares / (count - 1));
  return Estimate{*centre, narrowed(value - reach), narrowed(value + reach)};
}

/// The ratio of two sums over the same samples, with an interval by the delta method.
std::optional<Estimate> ratio_of(const std::vector<Wide>& above, const std::vector<Wide>& below) {
  const Wide whole = std::accumulate(below.begin(), below.end(), Wide{});
  const Wide ratio = std::accumulate(above.begin(), above.end(), Wide{}) / whole;
  Wide squares = 0;
  for (std::size_t i = 0; i < above.size(); ++i) {
    const Wide pull = (above[i] - ratio * below[i]) / whole * above.size();
    squares += pull * pull;
  }
  return estimate_of(ratio, squares, above.size());
}

std::size_t count_ranked(std::span<const double> ranks) {
  return ranks.size() - static_cast<std::size_t>(std::ranges::count(ranks, 0.0));
}

/// One to one, and with no pattern that a grid's order could share.
std::uint64_t scrambled(std::int64_t item) {
  auto bits = static_cast<std::uint64_t>(item) + 1;
  for (int round = 0; round < 3; ++round) {
    bits *= 0x9e3779b97f4a7c15U;
    bits ^= bits >> 31U;
  }
  return bits;
}

}  // namespace

Moments moments_of(std::span<const double> numbers) {
  if (numbers.empty()) return {};
  if (numbers.size() == 1) return {Estimate{numbers[0]}};
  if (is_constant(numbers)) return {Estimate{numbers[0]}, 0.0, 0.0};
  const Wide mean = mean_of(numbers);
  Wide squares = 0;
  for (const double number : numbers) squares += (number - mean) * (number - mean);
  const Wide variance = squares / (numbers.size() - 1);
  return {estimate_of(mean, squares, numbers.size()), narrowed(std::sqrt(variance)),
          narrowed(variance)};
}

std::vector<RunningMean> running_means_of(std::span<const double> numbers) {
  std::vector<RunningMean> means;
  Wide mean = 0;
  Wide squares = 0;
  for (std::size_t count = 1, next = 1; count <= numbers.size(); ++count) {
    const Wide distance = numbers[count - 1] - mean;
    mean += distance / count;
    squares += distance * (numbers[count - 1] - mean);
    if (count < next && count < numbers.size()) continue;
    next = count + std::max<std::size_t>(1, count / 10);
    const Estimate bare{static_cast<double>(mean)};
    means.push_back({static_cast<std::int64_t>(count),
                     squares > 0 ? estimate_of(mean, squares, count).value_or(bare) : bare});
  }
  return means;
}

void keep_sample(std::vector<std::int64_t>& items, std::size_t most) {
  if (items.size() <= most) return;
  std::vector<std::uint64_t> keys(items.size());
  std::ranges::transform(items, keys.begin(), scrambled);
  std::ranges::nth_element(keys, keys.begin() + static_cast<std::ptrdiff_t>(most));
  std::erase_if(items, [&](std::int64_t item) { return scrambled(item) >= keys[most]; });
}

double percentile_of(std::span<const double> sorted, int percent) {
  const std::size_t hundredths = (sorted.size() - 1) * static_cast<std::size_t>(percent);
  const std::size_t below = hundredths / 100;
  if (hundredths % 100 == 0) return sorted[below];
  return std::lerp(sorted[below], sorted[below + 1], static_cast<double>(hundredths % 100) / 100);
}

std::vector<std::int64_t> histogram_of(std::span<const double> numbers, double min, double max) {
  if (numbers.empty()) return {};
  if (min == max) return {std::ssize(numbers)};
  const auto root = static_cast<std::size_t>(std::ceil(std::sqrt(numbers.size())));
  std::vector<std::int64_t> bins(std::min(root, most_bins));
  for (const double number : numbers) {
    const Wide place = (Wide{number} - min) * bins.size() / (Wide{max} - min);
    ++bins[std::min(static_cast<std::size_t>(place), bins.size() - 1)];
  }
  return bins;
}

std::vector<std::uint32_t> order_of(std::span<const double> numbers) {
  std::vector<std::uint32_t> order;
  order.reserve(numbers.size());
  for (std::uint32_t place = 0; place < numbers.size(); ++place) {
    if (!std::isnan(numbers[place])) order.push_back(place);
  }
  std::ranges::sort(order, [&](std::uint32_t left, std::uint32_t right) {
    return numbers[left] == numbers[right] ? left < right : numbers[left] < numbers[right];
  });
  return order;
}

std::vector<double> ranks_of(std::span<const double> numbers,
                             std::span<const std::uint32_t> order) {
  std::vector<double> ranks(numbers.size());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && numbers[order[end]] == numbers[order[first]]) ++end;
    for (std::size_t i = first; i < end; ++i) {
      ranks[order[i]] = static_cast<double>(first + 1 + end) / 2;
    }
  }
  return ranks;
}

std::optional<double> rank_correlation(std::span<const double> left,
                                       std::span<const double> right) {
  const std::size_t count = count_ranked(left);
  const double middle = static_cast<double>(count + 1) / 2;
  double products = 0;
  double left_squares = 0;
  double right_squares = 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (left[i] == 0) continue;
    products += (left[i] - middle) * (right[i] - middle);
    left_squares += (left[i] - middle) * (left[i] - middle);
    right_squares += (right[i] - middle) * (right[i] - middle);
  }
  // Any two points lie on a line.
  if (count < 3 || left_squares == 0 || right_squares == 0) return std::nullopt;
  return std::clamp(products / std::sqrt(left_squares * right_squares), -1.0, 1.0);
}

std::optional<double> chance_correlation(std::int64_t count) {
  // With this variance, the half-width is Student's t itself, for count - 2 degrees of freedom.
  const std::optional<double> t = mean_half_width(count - 1, static_cast<double>(count - 1));
  if (!t) return std::nullopt;
  return *t / std::sqrt(static_cast<double>(count - 2) + *t * *t);
}

std::optional<double> correlation_ratio(std::span<const double> categories,
                                        std::span<const double> ranks) {
  struct Tally {
    double count = 0;
    double sum = 0;
  };
  const auto count = static_cast<double>(count_ranked(ranks));
  std::vector<Tally> tallies;
  double squares = 0;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    if (ranks[i] == 0) continue;
    const auto category = static_cast<std::size_t>(categories[i]);
    if (category >= tallies.size()) tallies.resize(category + 1);
    const double distance = ranks[i] - (count + 1) / 2;
    ++tallies[category].count;
    tallies[category].sum += distance;
    squares += distance * distance;
  }
  double used = 0;
  double within = squares;
  for (const Tally& tally : tallies) {
    if (tally.count == 0) continue;
    ++used;
    within -= tally.sum * tally.sum / tally.count;
  }
  if (used < 2 || used == count || squares == 0) return std::nullopt;
  return std::sqrt(std::clamp(1 - within / (count - used) / (squares / (count - 1)), 0.0, 1.0));
}

SobolIndices sobol_indices(std::span<const double> a, std::span<const double> b,
                           std::span<const double> mixed) {
  if (a.size() < 2 || (is_constant(a) && is_constant(b) && a[0] == b[0])) return {};
  // Without centring, the first-order estimate's error would grow with the result's mean.
  const Wide mean = (mean_of(a) + mean_of(b)) / 2;
  std::vector<Wide> variance(a.size());
  std::vector<Wide> first(a.size());
  std::vector<Wide> total(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Wide change = Wide{mixed[i]} - a[i];
    variance[i] = ((a[i] - mean) * (a[i] - mean) + (b[i] - mean) * (b[i] - mean)) / 2;
    first[i] = (b[i] - mean) * change;
    total[i] = change * change / 2;
  }
  return {ratio_of(first, variance), ratio_of(total, variance)};
}

}  // namespace drover::sweep
