#pragma once

// Times, durations and sizes in Slurm's spellings.

#include <optional>
#include <string>

#include "base/time.h"
#include "model/resources.h"

namespace drover::slurm_commands {

/// Empty if it is not set.
std::string variable(const char* name);

/// In the local time zone, as SLURM_TIME_FORMAT says: "standard", "relative" or strftime's codes.
std::string moment_text(TimePoint moment);
std::string moment_text(TimePoint moment, std::string_view format, TimePoint present);

/// "Fri Dec 25 02:35:31 2026", and a line's end.
std::string date_line();

TimePoint start_of_day(TimePoint moment);

/// Reads a value of `sacct -S`, in which a time of day is today's and "now-2hours" is allowed.
Result<TimePoint> parse_past_time(std::string_view text, TimePoint present);

/// "0:03", "1:02:03" or "2-03:04:05".
std::string brief_duration(Duration length);

/// "00:00:03" or "2-03:04:05".
std::string full_duration(Duration length);

/// How sizes are written: in the largest unit that is exact, in mebibytes, or in one of KMGTP.
inline constexpr char fitting_unit = 0;

/// "100M", "1G" or "1.50G".
std::string size_text(Bytes size, char unit = fitting_unit);

std::int64_t in_mebibytes(Bytes size);

/// Slurm counts whole CPUs and GPUs, so a part of one counts as one.
std::int64_t rounded_up(Milli amount);

enum class Billing : bool { without, with };

/// "cpu=8,mem=16000M,node=2,billing=8,gres/gpu=8", without what is zero.
std::string tres_of(const Resources& amount, std::int64_t nodes = 0,
                    Billing billing = Billing::with);

}  // namespace drover::slurm_commands
