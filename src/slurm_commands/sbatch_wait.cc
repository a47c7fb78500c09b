#include <algorithm>
#include <thread>

#include "slurm_commands/sbatch_parts.h"

namespace drover::slurm_commands {
namespace {

/// The server answers at once for a job that is held, since nothing is under way.
constexpr Duration pause_while_held = 500ms;

bool is_over(const WorkloadReport& job) {
  const bool is_set_aside = job.reason == Reason::Held || job.reason == Reason::Restored;
  return job.deleted_at || job.phase == Phase::Debugging || (has_ended(job.phase) && !is_set_aside);
}

int status_of(const Standing& run) {
  if (run.phase == Phase::Completed) return 0;
  const bool has_own_code = run.phase != Phase::Stopped && !run.signal && run.exit_code > 0;
  return has_own_code ? *run.exit_code : 1;
}

Result<int> highest_status_of(client::Client& client, const WorkloadReport& array) {
  int highest = 1;
  for (client::Page page{client::largest_page}; page.offset < array.runs->failed;
       page.offset += client::largest_page) {
    const auto failed = TRY(client.runs(std::to_string(array.id), "Failed", page));
    for (const RunReport& run : failed->runs) highest = std::max(highest, status_of(run));
  }
  return highest;
}

}  // namespace

Result<int> wait_for_job(client::Client& client, const WorkloadReport& job,
                         const Messages& messages) {
  client.outlast_restarts(
      [messages] { messages.say("the server has gone; the job goes on, and so will this wait"); });
  WorkloadReport latest = job;
  while (!is_over(latest)) {
    if (has_ended(latest.phase)) std::this_thread::sleep_for(pause_while_held);
    latest = TRY(client.wait(std::to_string(job.id), 1min)).value;
  }
  if (latest.reason == Reason::LaunchFailure || latest.reason == Reason::DependencyNeverSatisfied) {
    messages.hint(latest.message);
  }
  if (!latest.runs || latest.phase == Phase::Completed) return status_of(latest);
  return highest_status_of(client, latest);
}

}  // namespace drover::slurm_commands
