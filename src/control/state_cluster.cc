// How State follows what an engine decides for itself: whose jobs it runs, and where.

#include <algorithm>

#include "base/text.h"
#include "control/jobs.h"
#include "control/state.h"
#include "model/limits.h"
#include "model/partitions.h"

namespace drover::control {
namespace {

std::string name_for(const engines::FoundJob& job) {
  std::string name = printable(job.name);
  while (name.size() > limits::name_length || printable(name) != name) name.pop_back();
  return name.empty() ? "job" : name;
}

std::string queue_for(const engines::FoundJob& job, const Config& config) {
  auto queue = std::ranges::find(config.queues, job.partition, &QueueConfig::partition);
  if (queue == config.queues.end()) {
    queue = std::ranges::find_if(config.queues, [&](const QueueConfig& each) {
      return runs_in(each, job.partition, config);
    });
  }
  return queue == config.queues.end() ? printable(job.partition) : queue->name;
}

}  // namespace

void State::occupy(const Workload& workload, const Run& run) {
  const scheduler::Ticket ticket =
      scheduler_.occupy(job_of(workload, *run.terms), run.placements(), run.terms->placed_at);
  allocations_.add(workload.id, run.position, ticket);
  if (run.checkpoint_at) scheduler_.mark_checkpoint(ticket, *run.checkpoint_at);
}

void State::reseat(LiveWorkload& workload, std::int64_t position,
                   const engines::Observation& seen) {
  const Workload& record = workload.record();
  const Run& run = workload.runs().at(position);
  const bool starts_late = seen.started_at && run.is_handed_over();
  if (seen.room == run.placements() && !starts_late) return;
  // The price that it was placed at holds, unless it was given something else.
  const bool is_as_asked = total_of(seen.room) == total_of(run.placements());
  workload.reseat(position, seen.room,
                  is_as_asked ? run.terms->rate : rate_for(record, run.terms->queue, seen.room),
                  seen.started_at);
  scheduler_.reseat(allocations_.ticket_of(record.id, position), run.placements(),
                    run.terms->placed_at);
}

void State::adopt(const engines::FoundJob& job, const std::string& user, std::string uuid) {
  if (!external_ids_.insert(job.engine_id).second) return;
  // Where Slurm enforces no accounts, anybody can name any.
  const Project* project = project_of_account(job.account, *organization_, *config_);
  const bool is_projects = project != nullptr && is_member(*project, user);
  WorkloadSpec spec{.name = name_for(job),
                    .project = is_projects ? project->name : std::string(default_name),
                    .time_limit = job.time_limit,
                    .queue = queue_for(job, *config_),
                    .pools = {job.room.at(0).pool},
                    .work_dir = job.work_dir};
  WorkloadHeader header =
      submission_of(spec, {.pools = spec.pools}, {user, job.uid}, std::move(uuid)).header;
  static_cast<Resources&>(header) = job.asked;
  header.id = next_id_++;
  header.created_at = std::min(job.submitted_at, now_);
  header.external = true;
  if (is_projects) header.handover.account = job.account;

  LiveWorkload& workload = add(header.id, {header, {}, {header.created_at, journal_}});
  journal_.changes.revisions.push_back({header.id, 1, store::StoredSpec::of(std::move(spec))});
  workload.attach(job, handle_of_(job.room[0].pool),
                  rate_for(workload.record(), header.queue, job.room), step());
  occupy(workload.record(), workload.runs().at(0));
  mark(header.id);
}

}  // namespace drover::control
