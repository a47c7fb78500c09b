#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/sweep_outcomes.h"
#include "model/results_report.h"
#include "sweep/analysis.h"
#include "sweep/result_table.h"

namespace drover::api {

/// A sweep's values joined with its results, as one request asks for them.
class ResultSheet {
 public:
  struct Wanted {
    std::int64_t default_limit = INT64_MAX;
    bool all_names = true;  ///< Of results. If not, those of the chosen rows will do.
    bool statistics = false;
    bool convergence = false;
    std::vector<std::string> results;  ///< Those to describe; all if there are none.
  };

  /// Finds the columns, and chooses the rows by `phase`, `sample`, `sortBy`, `sortOrder`, `limit`
  /// and `offset`. Refuses a workload that is no sweep.
  static Result<ResultSheet> open(Call& call, const Wanted& wanted);

  [[nodiscard]] const ResultSummary& summary() const { return summary_; }

  Result<> visit_rows(const SweepOutcomes::Visit& visit);
  [[nodiscard]] ResultRow row_of(const store::RunOutcome& outcome) const;

  // Neither ends its line.
  [[nodiscard]] std::string csv_header() const;
  [[nodiscard]] std::string csv_row(const store::RunOutcome& outcome) const;

 private:
  ResultSheet(Call& call, SweepSpec sweep, Array array);

  /// Reads no runs but those in the window.
  Result<> glance(store::Window window, bool descending);
  Result<> survey(std::optional<Phase> phase);
  void add_names(const store::RunOutcome& outcome);
  Result<> add_statistics(const Wanted& wanted);
  void count(const store::RunOutcome& outcome);
  Result<> sort(std::optional<Phase> phase, const sweep::ResultColumn& column, bool descending);

  /// `values` are the run's, if the column is a parameter's.
  [[nodiscard]] std::string cell_of(const store::RunOutcome& outcome,
                                    const std::vector<std::string>& values,
                                    const sweep::ResultColumn& column) const;

  SweepOutcomes outcomes_;
  SweepSpec sweep_;
  Array array_;
  ResultSummary summary_;
  std::vector<sweep::ResultColumn> columns_;
  std::set<std::string> named_;  ///< The results that have columns.
  bool has_other_results_ = false;
  std::vector<std::int64_t> completed_;  ///< Their indexes, without the nominal run's.
  std::map<std::string, sweep::ResultSeries> surveyed_;  ///< With a place for each of those.
  std::int64_t not_needed_ = 0;
  std::vector<std::int64_t> rows_;  ///< Their positions.
};

}  // namespace drover::api
