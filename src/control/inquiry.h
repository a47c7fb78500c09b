#pragma once

#include "control/explanation.h"
#include "control/jobs.h"
#include "model/wait_report.h"
#include "scheduler/scheduler.h"

namespace drover::control {

/// What it takes to say why one workload waits, away from the control loop.
struct Inquiry {
  scheduler::Scheduler scheduler;  ///< A copy.
  scheduler::Job job;
  std::int64_t runs = 1;
  std::optional<Explanation> gate;  ///< Why it does not even ask for room.
  std::optional<Reason> last_setback;
  QueueCounts queue_counts;  ///< Of its owner's other workloads.
  bool has_credit = true;
  std::vector<std::string> warnings;
};

/// Without credit, a job may use only the pools that are free. Gives whether any is left to it.
bool keep_to_free_pools(const Inquiry& inquiry, const WorkloadHeader& header, const Config& config,
                        scheduler::Job& job);

/// What the scheduler does at once with a job.
struct Rehearsal {
  scheduler::Scheduler after;
  bool starts = false;  ///< Now, or when its victims have left.
  std::vector<scheduler::Ticket> victims;
  std::optional<scheduler::Obstacle> obstacle;
  std::string shared_pool;  ///< If to start is only to be handed over to that.
};
Rehearsal rehearse(scheduler::Scheduler scheduler, const scheduler::Job& job, std::int64_t runs);

/// All of the report but its id, phase, cost and suggestions, and the names of holders, which are
/// all shown. Also gives the obstacle, if it asks for room and gets none. What would be handed over
/// to a shared pool has the reason EngineQueue.
std::optional<scheduler::Obstacle> answer(const Inquiry& inquiry, WaitReport& report);

}  // namespace drover::control
