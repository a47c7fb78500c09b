#include "sweep/parameter.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include "sweep/distributions.h"

namespace drover::sweep {
namespace {

constexpr int drawn_digits = 10;
constexpr int grid_digits = 14;

double rounded(double number, std::chars_format format, int precision) {
  std::array<char, 720> text;
  const char* end =
      std::to_chars(text.data(), text.data() + text.size(), number, format, precision).ptr;
  std::from_chars(text.data(), end, number);
  return number;
}

/// The shortest text that reads back as `number`.
std::string text_of(double number) {
  return formatted("{}", number == 0 ? 0.0 : number);
}

double magnitude_of(const SweepParameter& parameter) {
  return std::max(std::abs(parameter.min.value_or(0)), std::abs(parameter.max.value_or(0)));
}

/// Rounds a point of a range where the range's larger end has its last digit, so that 0.1 + 0.2 is
/// 0.3 and -0.3 + 3 * 0.1 is 0.
double tidied(double number, const SweepParameter& parameter) {
  int decimals = grid_digits - 1;
  double size = magnitude_of(parameter);
  for (; size >= 10; size /= 10) --decimals;
  for (; size > 0 && size < 1; size *= 10) ++decimals;
  return decimals >= 0 ? rounded(number, std::chars_format::fixed, decimals)
                       : rounded(number, std::chars_format::general, grid_digits + 1);
}

/// More than the usual ten where those would hardly tell its values apart.
int digits_for(const SweepParameter& parameter) {
  double width = parameter.sigma.value_or(1);
  double size = 1;
  if (parameter.stddev) {
    width = *parameter.stddev;
    size = std::abs(parameter.mean.value_or(0));
  } else if (parameter.min && parameter.max) {
    width = *parameter.max - *parameter.min;
    size = magnitude_of(parameter);
  }
  int digits = drawn_digits;
  for (; digits < 16 && size > width * 10'000; width *= 10) ++digits;
  return digits;
}

std::size_t weighted_position(const std::vector<double>& weights, double share) {
  const double mark = share * std::accumulate(weights.begin(), weights.end(), 0.0);
  std::size_t position = 0;
  double sum = 0;
  for (std::size_t i = 0; i < weights.size() && sum <= mark; ++i) {
    if (weights[i] > 0) position = i;
    sum += weights[i];
  }
  return position;
}

}  // namespace

std::int64_t level_count(const SweepParameter& parameter) {
  if (!parameter.values.empty()) return std::ssize(parameter.values);
  if (parameter.count) return *parameter.count;
  const double min = parameter.min.value_or(0);
  const double max = parameter.max.value_or(0);
  if (parameter.distribution == DistributionKind::integer) return std::llround(max - min) + 1;
  if (!parameter.step) return 0;
  const std::int64_t steps = std::llround((max - min) / *parameter.step);
  const double last = min + static_cast<double>(steps) * *parameter.step;
  return tidied(last, parameter) > tidied(max, parameter) ? steps : steps + 1;
}

std::string level(const SweepParameter& parameter, std::int64_t position) {
  if (!parameter.values.empty()) return parameter.values[static_cast<std::size_t>(position)];
  const double min = parameter.min.value_or(0);
  const double max = parameter.max.value_or(0);
  if (parameter.distribution) return std::to_string(std::llround(min) + position);
  if (position == 0) return text_of(min);
  if (position + 1 == parameter.count) return text_of(max);
  const double step = parameter.count ? (max - min) / static_cast<double>(*parameter.count - 1)
                                      : parameter.step.value_or(0);
  return text_of(tidied(min + static_cast<double>(position) * step, parameter));
}

std::string drawn_value(const SweepParameter& parameter, double share) {
  if (!parameter.weights.empty()) {
    return parameter.values[weighted_position(parameter.weights, share)];
  }
  if (const std::int64_t levels = level_count(parameter); levels > 0) {
    const auto position = static_cast<std::int64_t>(share * static_cast<double>(levels));
    return level(parameter, std::min(position, levels - 1));
  }
  double value =
      rounded(quantile_of(parameter, share), std::chars_format::general, digits_for(parameter));
  if (parameter.min) value = std::max(value, *parameter.min);
  if (parameter.max) value = std::min(value, *parameter.max);
  return text_of(value);
}

std::string nominal_value(const SweepParameter& parameter) {
  if (parameter.nominal) return *parameter.nominal;
  if (parameter.mode) return text_of(*parameter.mode);
  if (!parameter.values.empty()) {
    const auto& weights = parameter.weights;
    return level(parameter, std::ranges::max_element(weights) - weights.begin());
  }
  if (const std::int64_t levels = level_count(parameter); levels > 0) {
    return level(parameter, (levels - 1) / 2);
  }
  const auto& mean = parameter.mean;
  if (mean && parameter.stddev && *mean >= parameter.min.value_or(*mean) &&
      *mean <= parameter.max.value_or(*mean)) {
    return text_of(*mean);
  }
  return drawn_value(parameter, 0.5);
}

}  // namespace drover::sweep
