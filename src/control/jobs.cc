#include "control/jobs.h"

#include <algorithm>

#include "base/text.h"

namespace drover::control {
namespace {

/// An array that has begun grows no older than this, or a long one would shut out other users.
constexpr Duration oldest_array = 24h;

}  // namespace

scheduler::Job job_of(const WorkloadHeader& header) {
  const bool is_one_piece = header.groups.empty() || header.is_one_piece();
  const Resources& each = is_one_piece ? header.resources() : header.groups[0].each;
  std::int64_t pods = 0;
  for (const PodGroup& group : header.groups) pods += group.count;
  scheduler::Job job{.id = header.id,
                     .project = header.project,
                     .user = header.user,
                     .queue = header.queue,
                     .priority = header.priority,
                     .preemptible = header.preemptible,
                     .request = {.gpus = header.slice,
                                 .cpus = each.cpus,
                                 .memory = each.memory,
                                 .exclusive = header.exclusive,
                                 .pods = is_one_piece ? 1 : pods,
                                 .pools = header.pools,
                                 .licenses = header.licenses},
                     .time_limit = header.time_limit,
                     .since = header.created_at};
  if (!is_one_piece && are_placed_together(header.groups, false)) {
    std::vector<scheduler::Role> roles;
    roles.reserve(header.groups.size());
    for (const PodGroup& group : header.groups) roles.push_back({group.count, group.each});
    job.request.set_roles(std::move(roles));
  }
  return job;
}

scheduler::Job job_of(const Workload& workload, TimePoint now) {
  scheduler::Job job = job_of(workload);
  // After its window's end a run goes to the back, or one that outlasts it would take every night.
  const bool keeps_age =
      workload.reason == Reason::Preempted || workload.reason == Reason::NextPool;
  if (!workload.array && !keeps_age) job.since = workload.since;
  put_passed_pools_last(workload, job);
  if (workload.array && workload.started_at) {
    job.since = std::max<TimePoint>(job.since, floor<std::chrono::hours>(now - oldest_array));
  }
  if (workload.begin <= now) job.since = std::max(job.since, workload.begin.value_or(job.since));
  return job;
}

void put_passed_pools_last(const Workload& workload, scheduler::Job& job) {
  for (const std::string& pool : workload.passed_pools) {
    if (std::erase(job.request.pools, pool) > 0) job.request.pools.push_back(pool);
  }
}

scheduler::Job job_of(const WorkloadHeader& header, const RunTerms& terms) {
  scheduler::Job job = job_of(header);
  job.queue = terms.queue;
  job.priority = terms.priority;
  job.preemptible = terms.preemptible;
  job.time_limit = terms.time_limit;
  job.request.licenses = terms.licenses;
  return job;
}

const QueueConfig* queue_of(const Config& config, const WorkloadHeader& header) {
  const auto queue = std::ranges::find(config.queues, header.queue, &QueueConfig::name);
  return queue == config.queues.end() ? nullptr : &*queue;
}

Result<> check_queue_count(const Config& config, const WorkloadHeader& header,
                           const std::function<QueueCounts()>& others) {
  const QueueConfig* queue = queue_of(config, header);
  if (queue == nullptr || !queue->max_jobs_per_user) return {};
  const std::int64_t count = others()[header.queue];
  if (count < *queue->max_jobs_per_user) return {};
  return fail_field(
      "queue",
      formatted("{} has {} pending or running in queue {}, which allows a user {}", header.user,
                count_of(count, "workload"), header.queue, *queue->max_jobs_per_user),
      "wait for one to end, or submit like jobs as one --array", ErrorCode::Conflict);
}

}  // namespace drover::control
