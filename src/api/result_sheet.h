#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/sweep_outcomes.h"
#include "model/results_report.h"
#include "sweep/result_table.h"

namespace drover::api {

/// A sweep's values joined with its results, as one request asks for them.
class ResultSheet {
 public:
  /// Finds the columns, and chooses the rows by `phase`, `sortBy`, `sortOrder`, `limit` and
  /// `offset`. Refuses a workload that is no sweep.
  static Result<ResultSheet> open(Call& call, std::int64_t default_limit);

  /// Of the results with these names, or of all if there are none.
  Result<> add_statistics(const std::vector<std::string>& names);

  [[nodiscard]] const ResultSummary& summary() const { return summary_; }

  Result<> visit_rows(const SweepOutcomes::Visit& visit);
  [[nodiscard]] ResultRow row_of(const store::RunOutcome& outcome) const;

  // Neither ends its line.
  [[nodiscard]] std::string csv_header() const;
  [[nodiscard]] std::string csv_row(const store::RunOutcome& outcome) const;

 private:
  ResultSheet(Call& call, SweepSpec sweep, Array array);

  Result<> survey(std::optional<Phase> phase);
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
  std::int64_t not_needed_ = 0;
  std::vector<std::int64_t> rows_;  ///< Their positions.
};

}  // namespace drover::api
