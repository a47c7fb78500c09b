#pragma once

#include <string_view>

#include "base/time.h"

namespace drover::formats::sbatch {

/// Reads a value of --begin, in the local time zone: "now+1hour", "16:00", "4pm", "teatime",
/// "tomorrow", "12/31", "123126" or "2026-12-31T16:00". A time of day alone means its next
/// occurrence, as does a date with no year.
Result<TimePoint> parse_begin_time(std::string_view text, TimePoint now);

}  // namespace drover::formats::sbatch
