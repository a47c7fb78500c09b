#pragma once

#include "engines/slurm/job.h"

namespace drover::engines::slurm {

/// What slurmdbd has of the jobs that have left the queue or been requeued. For one thread.
class Accounting {
 public:
  using Runs = std::vector<JobRecord>;

  explicit Accounting(const Desk& desk) : desk_(desk) {}

  /// Asks about these jobs in one call, unless it has failed lately. `settings` are nothing while
  /// they are not known.
  void ask(const std::vector<std::string>& ids, const std::optional<Settings>& settings);

  /// A job's runs, oldest first, once `count` have ended, and with `is_over` its last has too. Or
  /// else those that there are, once waiting is of no more use. Until then, nothing.
  std::optional<Runs> runs_of(Job& job, int count, bool is_over);

  /// Why the last question had no answer; empty if it had.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  const Desk& desk_;
  std::optional<Settings> settings_;
  std::map<std::string, Runs> runs_;
  std::string trouble_;
  Clock::time_point troubled_since_;
  Clock::time_point resumes_at_;
};

/// Whether accounting has the end of that run.
bool is_closed(const JobRecord& run);

}  // namespace drover::engines::slurm
