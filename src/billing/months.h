#pragma once

// Budgets and statements go by calendar months in UTC, which no clock change stretches.

#include "base/time.h"

namespace drover::billing {

inline TimePoint month_start(TimePoint time, int months_later = 0) {
  const std::chrono::year_month_day date(floor<std::chrono::days>(time));
  return std::chrono::sys_days((date.year() / date.month() + std::chrono::months(months_later)) /
                               1);
}

/// "2026-03"
inline std::string month_name(TimePoint time) {
  return format_time(time).substr(0, 7);
}

}  // namespace drover::billing
