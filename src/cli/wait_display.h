#pragma once

// How `why` and a dry run read.

#include "model/wait_report.h"

namespace drover::cli {

/// "in about 2h30m": the further ahead, the rougher.
std::string time_ahead(Duration ahead);

/// The local time and how far ahead it is; "" for no time.
std::string future_time(std::optional<TimePoint> time);

/// What to type to follow a suggestion: a command for a workload, or else the flags to add.
std::string way_to_follow(const Suggestion& suggestion, std::optional<std::int64_t> id);

/// All but its warnings. `reference` names the workload or run, unless this is a dry run.
Result<> print_wait_report(const WaitReport& report, std::string_view reference = {});

}  // namespace drover::cli
