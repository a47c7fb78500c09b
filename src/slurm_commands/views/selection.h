#pragma once

// Which jobs a command is about, and fetching them.

#include "client/client.h"
#include "slurm_commands/arguments.h"
#include "slurm_commands/views/job.h"
#include "slurm_commands/views/job_id.h"

namespace drover::slurm_commands {

/// How long squeue and scontrol go on listing a job that has ended: Slurm's MinJobAge.
inline constexpr Duration least_job_age = 5min;

/// A list that is empty lets everything pass.
struct Selection {
  std::vector<JobId> ids;
  Words users;  ///< Names or numbers.
  Words names;
  Words partitions;
  Words accounts;
  Words qualities;
  Words hosts;
  bool is_mine = false;
  bool takes_dormant = false;  ///< A service at zero replicas has no job, and is given one.

  AttemptQuery query;  ///< Its `workloads` and `filters` follow from the above.
};

struct Selected {
  std::vector<Job> jobs;  ///< By workload, run and attempt.
  std::vector<std::shared_ptr<const JobSource>> workloads;
  Words unknown_users;

  /// Whether there is such a job, even if it has ended or was filtered out.
  [[nodiscard]] bool knows(const JobId& id) const;

  [[nodiscard]] std::vector<Job> meant_by(const JobId& id) const;
};

Result<Selected> select_jobs(client::Client& client, Selection selection);

/// The steps of `job` that `ids` mean: all of them, unless each id of that job names one.
std::vector<Job> steps_meant(const Job& job, const std::vector<JobId>& ids);

/// False if the ids that mean `job` all name steps of it.
bool is_meant_whole(const Job& job, const std::vector<JobId>& ids);

/// Whether `id` means all of a workload, rather than some runs of an array.
bool means_all_runs(const JobId& id, const Job& job);

}  // namespace drover::slurm_commands
