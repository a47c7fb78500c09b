#pragma once

// Each format is read by the file of its name. A reader gives nothing if the text is not of its
// format.

#include "formats/trace/sheet.h"
#include "model/trace.h"

namespace drover::formats::trace {

/// Of CPUs, GPUs or licences in one job.
inline constexpr std::int64_t largest_count = 1'000'000;
inline constexpr std::int64_t most_mebibytes = 1LL << 33;
inline constexpr std::size_t most_jobs = 5'000'000;

using Reading = Result<std::optional<Trace>>;

Reading read_swf(std::string_view text);
Reading read_philly(std::string_view text);
Reading read_sacct(std::string_view text);
Reading read_history_csv(std::string_view text);
Reading read_history_json(std::string_view text);

/// Refuses a job beyond most_jobs.
Result<> add_job(Trace& trace, TraceJob job);

/// Counts a row that gives no job.
Result<> skip(Trace& trace, Skip cause);

/// Refuses a header that has none of `columns`.
Result<> require(const Header& header, Names columns, std::string_view hint);

}  // namespace drover::formats::trace
