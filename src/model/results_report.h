#pragma once

// A sweep's table of values and results, and their statistics. docs/results.md has the formulas.
// A figure that the runs cannot give is null.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "model/sweep_spec.h"

namespace drover {

/// A figure with its 95% confidence interval.
struct Estimate {
  double value = 0;
  std::optional<double> low;
  std::optional<double> high;
};
DROVER_RECORD(Estimate, (), value, low, high)

/// How the runs were chosen, and so what an interval is worth. It is as stated for `random` runs,
/// usually too wide for `stratified` ones, and for `fixed` ones holds only if they act as draws.
BOOST_DEFINE_ENUM_CLASS(SamplingKind, random, stratified, fixed)

struct Percentile {
  int percent = 0;
  double value = 0;
};
DROVER_RECORD(Percentile, (), percent, value)

struct RankedRun {
  std::int64_t index = 0;
  double value = 0;
};
DROVER_RECORD(RankedRun, (), index, value)

/// The mean of the first so many numbers, in the order of their runs.
struct RunningMean {
  std::int64_t runs = 0;
  Estimate mean;
};
DROVER_RECORD(RunningMean, (), runs, mean)

/// The runs in which a parameter had one text.
struct CategoryMean {
  std::string value;
  std::int64_t count = 0;
  double mean = 0;
};
DROVER_RECORD(CategoryMean, (), value, count, mean)

/// How much one parameter matters to one result.
struct Influence {
  std::string parameter;
  std::optional<double> rank_correlation;   ///< If its values are numbers.
  std::optional<double> correlation_ratio;  ///< If they are text. From 0 to 1.
  std::vector<CategoryMean> categories;     ///< If they are a few texts.
  std::optional<Estimate> first_order;
  std::optional<Estimate> total_order;
};
DROVER_RECORD(Influence, (), parameter, rank_correlation, correlation_ratio, categories,
              first_order, total_order)

/// The samples of a Saltelli design. One is complete if each of its runs has given a number.
struct SampleGroups {
  std::int64_t complete = 0;
  std::int64_t incomplete = 0;
};
DROVER_RECORD(SampleGroups, (), complete, incomplete)

/// One result, over the completed runs other than the nominal one.
struct ResultStatistics {
  std::string name;

  // Each such run is in one of these four.
  std::int64_t count = 0;
  std::int64_t missing = 0;
  std::int64_t non_numeric = 0;
  std::int64_t non_finite = 0;

  /// Of `count`, those behind the mean, the spread, the percentiles and the histogram.
  std::int64_t sample_size = 0;
  std::optional<Estimate> mean;
  std::optional<double> stddev;
  std::optional<double> variance;
  std::optional<double> min;
  std::optional<double> max;
  std::vector<Percentile> percentiles;
  std::vector<std::int64_t> histogram;  ///< Bins of one width, from `min` to `max`.
  std::vector<RankedRun> lowest;
  std::vector<RankedRun> highest;
  std::optional<double> nominal;
  std::vector<RunningMean> convergence;  ///< If it was asked for. It ends at `sample_size`.

  std::vector<Influence> influences;  ///< The strongest first.
  std::int64_t correlated_runs = 0;

  /// The size of rank correlation that a parameter with no effect exceeds one time in 20.
  std::optional<double> chance_correlation;
  std::optional<SampleGroups> groups;
};
DROVER_RECORD(ResultStatistics, (), name, count, missing, non_numeric, non_finite, sample_size,
              mean, stddev, variance, min, max, percentiles, histogram, lowest, highest, nominal,
              convergence, influences, correlated_runs, chance_correlation, groups)

struct ResultRow {
  std::int64_t index = 0;
  Phase phase = Phase::Pending;
  std::optional<Reason> reason;
  std::optional<int> exit_code;
  std::optional<double> run_seconds;  ///< Once it has ended, if it ever ran.
  Money cost;
  Value parameters;  ///< Numbers and texts by name, as are `results`.
  Value results;
};
DROVER_RECORD(ResultRow, (), index, phase, reason, exit_code, run_seconds, cost, parameters,
              results)

/// All but the rows.
struct ResultSummary {
  std::int64_t id = 0;
  SweepMethod method = SweepMethod::grid;
  std::optional<std::int64_t> seed;
  SamplingKind sampling = SamplingKind::fixed;
  RunCounts counts;  ///< Of all runs, whatever the filter.
  std::vector<std::string> parameters;
  std::vector<std::string> results;
  std::vector<ResultStatistics> statistics;
  std::vector<std::string> notes;  ///< What to bear in mind about the statistics.
  std::int64_t total = 0;          ///< The rows that pass the filter.
};
DROVER_RECORD(ResultSummary, (), id, method, seed, sampling, counts, parameters, results,
              statistics, notes, total)

struct SweepResults : ResultSummary {
  std::vector<ResultRow> runs;
};
DROVER_RECORD(SweepResults, (ResultSummary), runs)

}  // namespace drover
