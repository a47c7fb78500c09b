#pragma once

// sacct's choice of jobs by time, state and size.

#include "slurm_commands/arguments.h"
#include "slurm_commands/views/job.h"

namespace drover::slurm_commands {

struct RecordFilter {
  struct Range {
    std::int64_t least = 0;
    std::int64_t most = INT64_MAX;

    [[nodiscard]] bool has(std::int64_t number) const { return least <= number && number <= most; }
  };

  std::optional<TimePoint> start;
  std::optional<TimePoint> end;
  Words states;
  Words groups;
  Words reasons;
  Range cpus;
  Range nodes;
  Range time_limit;  ///< In seconds.

  /// With `states`, whether it was in one of them at some time from `start` to `end`.
  [[nodiscard]] bool admits(const Job& job) const;

  /// Cuts its times to those from `start` to `end`.
  void truncate(Job& job) const;
};

Result<RecordFilter> read_record_filter(const Arguments& arguments, TimePoint present);

}  // namespace drover::slurm_commands
