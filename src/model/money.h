#pragma once

#include "base/mapping.h"

namespace drover {

/// Millionths of a credit. It is written as text with six decimals, and read from text or a number.
using Money = Quantity<struct MoneyTag>;
DROVER_CODEC(Money);

/// Millionths of a plain number.
using Factor = Quantity<struct FactorTag>;
DROVER_CODEC(Factor);

inline constexpr std::int64_t million = 1'000'000;

/// No amount, balance or charge is further from zero, so sums of a few cannot overflow.
inline constexpr Money most_money{million * million * million};

/// Reads "58", "0.25" or "-3.5". More than six decimals are an error, since nothing may be lost.
Result<Money> parse_money(std::string_view text);

/// "1044.000000"
std::string format_money(Money amount);

/// For people, and as exact: "1044", "0.25".
std::string format_money_briefly(Money amount);

/// For an hour of each.
struct Price {
  Money gpu_hour;
  Money cpu_hour;
  Money memory_hour;  ///< Of 1Gi.

  bool operator==(const Price&) const = default;
};
DROVER_RECORD(Price, (), gpu_hour, cpu_hour, memory_hour)

}  // namespace drover
