#pragma once

#include <sys/types.h>

#include "base/fd.h"
#include "slurm_commands/steps/protocol.h"

namespace drover::slurm_commands::steps {

/// A line of the books.
struct Entry : StepReport {
  std::vector<Holding> holds;
  std::int64_t step_count = 0;  ///< In the whole job so far.
};
DROVER_RECORD(Entry, (StepReport), holds, step_count)

/// The job's list of steps; see model/step.h. A step holds its CPUs and GPUs by a lock, so they
/// are free as soon as its keeper has gone. Only the lines of running steps are ever read here.
/// One for each process.
class Books {
 public:
  static Result<Books> open(const Environment& pod_variables);

  /// Nothing while others hold what it needs.
  Result<std::optional<Grant>> book(const Booking& booking, const std::vector<JobNode>& job);
  [[nodiscard]] bool has_step() const { return own_.has_value(); }
  Result<> finish(const Standing& standing);

  std::optional<pid_t> keeper_of(std::int64_t step);

  // An allocation lasts while some process tethers it, until that one gives a wait status.
  Result<> tether();
  [[nodiscard]] bool is_tethered() const;
  Result<> wait_until_untethered();
  Result<> give_verdict(int wait_status);
  [[nodiscard]] std::optional<int> verdict() const;

 private:
  explicit Books(Fd file) : file_(std::move(file)) {}

  [[nodiscard]] std::string tail(std::int64_t size) const;
  [[nodiscard]] std::optional<Entry> entry_at(std::int64_t lock) const;
  [[nodiscard]] std::int64_t count_steps() const;

  /// Where the next line begins, once a torn one has been ended.
  Result<std::int64_t> next_line();
  Result<> append(const std::string& line);

  Fd file_;
  std::optional<Entry> own_;
  std::int64_t own_lock_ = 0;
};

}  // namespace drover::slurm_commands::steps
