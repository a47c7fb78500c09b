#pragma once

// How a sweep's results read in a terminal.

#include "cli/table.h"
#include "model/results_report.h"

namespace drover::cli {

/// A row for each run. Says on standard error which columns the terminal has no room for.
Table result_table(const SweepResults& results, std::string_view sorted_by);

/// The counts of runs, each result's statistics, and the notes.
Result<> print_statistics(const ResultSummary& summary);

}  // namespace drover::cli
