#include "sweep/interval.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace drover::sweep {

std::optional<double> result_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<double> mean_half_width(std::int64_t count, double sample_variance) {
  if (count < 2) return std::nullopt;
  using boost::math::policies::policy;
  using boost::math::policies::promote_double;
  const auto n = static_cast<double>(count);
  const boost::math::students_t_distribution<double, policy<promote_double<false>>> t(n - 1);
  return quantile(t, 0.975) * std::sqrt(sample_variance / n);
}

std::optional<double> mean_half_width(const RunningMoments& moments) {
  if (moments.count < 2) return std::nullopt;
  return mean_half_width(moments.count, moments.squares / static_cast<double>(moments.count - 1));
}

double target_half_width(const StopRule& rule, const RunningMoments& moments) {
  return rule.within.value_or(rule.within_percent.value_or(0) / 100 * std::abs(moments.mean));
}

bool is_met(const StopRule& rule, const RunningMoments& moments) {
  if (moments.count < rule.min_runs.value_or(default_min_runs) || moments.squares <= 0)
    return false;
  const std::optional<double> half_width = mean_half_width(moments);
  return half_width && *half_width <= target_half_width(rule, moments);
}

std::optional<std::string> unreported_warning(std::string_view result, std::int64_t reported,
                                              std::int64_t completed, std::int64_t total) {
  constexpr std::int64_t first_runs = 3;
  if (reported > 0 || completed < std::min(first_runs, total)) return std::nullopt;
  return formatted(
      "No completed run has reported a number for {}, so sweep.stopWhen cannot stop the sweep. "
      "If the name is wrong, mend it with `drover update`.",
      quote(result));
}

}  // namespace drover::sweep
