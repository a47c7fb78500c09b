#pragma once

// Workloads as the scheduler sees them.

#include <functional>

#include "model/workload.h"
#include "scheduler/job.h"

namespace drover::control {

/// As old as its submission.
scheduler::Job job_of(const WorkloadHeader& header);

/// As old as its present wait.
scheduler::Job job_of(const Workload& workload, TimePoint now);

/// Those that its policy has moved on from stay a last resort.
void put_passed_pools_last(const Workload& workload, scheduler::Job& job);

/// As one of its attempts was started.
scheduler::Job job_of(const WorkloadHeader& header, const RunTerms& terms);

/// Null if the configuration no longer has it.
const QueueConfig* queue_of(const Config& config, const WorkloadHeader& header);

/// How many of one user's workloads are pending or running in each queue.
using QueueCounts = std::map<std::string, std::int64_t>;

/// Refuses a workload beyond its queue's maxJobsPerUser. `others` is called only if there is one.
Result<> check_queue_count(const Config& config, const WorkloadHeader& header,
                           const std::function<QueueCounts()>& others);

}  // namespace drover::control
