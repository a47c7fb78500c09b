#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/result.h"

namespace drover {

using Duration = std::chrono::milliseconds;
using TimePoint = std::chrono::sys_time<Duration>;
using namespace std::chrono_literals;

/// The longest duration that any input may give, so that sums of times cannot overflow.
inline constexpr Duration longest_duration = std::chrono::days(36500);

/// The wall clock, in UTC. Pure code is handed the time instead.
TimePoint now();

/// Reads "90s", "1h30m", "2d", "1.5h" or "250ms". A bare number is an error.
Result<Duration> parse_duration(std::string_view text);

/// The exact inverse of parse_duration: "1h30m".
std::string format_duration(Duration duration);

/// Reads RFC 3339, such as "2026-03-01T09:30:00+08:00". A date alone means its start in UTC.
Result<TimePoint> parse_time(std::string_view text);

/// RFC 3339 in UTC with milliseconds.
std::string format_time(TimePoint time);

}  // namespace drover
