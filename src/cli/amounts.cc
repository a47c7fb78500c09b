#include "cli/amounts.h"

#include <algorithm>
#include <cmath>

namespace drover::cli {
namespace {

std::string digits(double value) {
  return value >= 99.95 && value < 1e9 ? formatted("{:.0f}", value) : formatted("{:.3g}", value);
}

}  // namespace

bool is_size(MetricUnit unit) {
  return unit == MetricUnit::bytes || unit == MetricUnit::bytes_per_second;
}

double top_of(double value, MetricUnit unit) {
  const double full = unit == MetricUnit::percent ? 100 : unit == MetricUnit::ratio ? 1 : 0;
  if (value <= full && (value > full / 4 || value <= 0) && full > 0) return full;
  const bool is_count = unit == MetricUnit::pods || unit == MetricUnit::replicas ||
                        unit == MetricUnit::requests || unit == MetricUnit::tokens;
  if (is_count && value <= 10) return std::max(2.0, 2 * std::ceil(value / 2));
  if (value <= 0) return is_size(unit) ? 1024 : 1;
  const double base = is_size(unit) ? std::pow(1024, std::floor(std::log2(value) / 10)) : 1;
  const double decade = base * std::pow(10, std::floor(std::log10(value / base)));
  for (const double factor : {1.0, 1.2, 1.6, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0}) {
    if (factor * decade >= value) return factor * decade;
  }
  return std::max(10 * decade, is_size(unit) && value > 800 * base ? 1024 * base : 0);
}

std::string amount_text(double value, MetricUnit unit) {
  const auto scaled = [&](double base, std::initializer_list<const char*> suffixes, double from) {
    const auto* suffix = suffixes.begin();
    for (; suffix + 1 != suffixes.end() && value >= from; ++suffix, from = 999.5) value /= base;
    return digits(value) + *suffix;
  };
  switch (unit) {
    case MetricUnit::percent: return digits(std::round(value * 100) / 100) + '%';
    case MetricUnit::ratio: return amount_text(100 * value, MetricUnit::percent);
    case MetricUnit::bytes: return scaled(1024, {"B", "Ki", "Mi", "Gi", "Ti", "Pi"}, 999.5);
    case MetricUnit::bytes_per_second: return amount_text(value, MetricUnit::bytes) + "/s";
    case MetricUnit::watts: return scaled(1000, {"W", "kW", "MW"}, 999.5);
    case MetricUnit::seconds: return amount_text(1000 * value, MetricUnit::milliseconds);
    case MetricUnit::milliseconds: return scaled(1000, {"ms", "s"}, 999.5);
    default:
      value = std::round(value * 1000) / 1000;
      return scaled(1000, {"", "k", "M", "G", "T"}, 1e5);
  }
}

}  // namespace drover::cli
