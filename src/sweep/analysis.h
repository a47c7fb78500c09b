#pragma once

// What a sweep's results say, given how its runs were chosen.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/results_report.h"
#include "sweep/design.h"

namespace drover::sweep {

/// One result of each of a list of runs.
struct ResultSeries {
  ResultSeries(std::string its_name, std::size_t runs);

  /// Adds a place at the end.
  void add_run();

  /// At most once for each place. One that is never set is missing.
  void set(std::size_t place, std::string_view text);

  std::string name;
  std::vector<double> numbers;  ///< NaN where there is none.
  std::int64_t non_numeric = 0;
  std::int64_t non_finite = 0;
  std::optional<double> nominal;
};

class Analysis {
 public:
  /// `runs` are the indexes of the completed runs other than the nominal one, in order.
  Analysis(const SweepSpec& sweep, std::vector<std::int64_t> runs);

  [[nodiscard]] const std::vector<std::int64_t>& runs() const { return runs_; }

  /// `series` has a place for each of `runs`.
  [[nodiscard]] ResultStatistics describe(const ResultSeries& series) const;
  [[nodiscard]] std::vector<RunningMean> convergence_of(const ResultSeries& series) const;

 private:
  /// A parameter, with a place for each of `correlated_`.
  struct Input {
    std::string name;
    std::vector<double> numbers;  ///< Places in `categories`, if it has any.
    std::vector<std::string> categories;
    std::vector<std::uint32_t> order;
  };

  /// Whether a run's values are chosen apart from every other's.
  [[nodiscard]] bool is_independent(std::int64_t run) const;
  void read_inputs(const SweepSpec& sweep);
  void add_correlations(const ResultSeries& series, ResultStatistics& statistics) const;
  void add_indices(const SaltelliLayout& layout, const ResultSeries& series,
                   ResultStatistics& statistics) const;

  std::vector<std::int64_t> runs_;
  std::optional<SaltelliLayout> layout_;
  std::vector<std::size_t> correlated_;  ///< Places in `runs_`.
  std::vector<Input> inputs_;
};

SamplingKind sampling_of(SweepMethod method);

/// What limits the worth of the statistics, in sentences. `not_needed` of the stopped runs were
/// spared by the stop rule.
std::vector<std::string> caveats_of(const ResultSummary& summary, std::int64_t not_needed);

}  // namespace drover::sweep
