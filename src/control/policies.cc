// How a workload moves between the pools of its policy, and when State takes a run back for that.

#include <algorithm>

#include "base/text.h"
#include "control/jobs.h"
#include "control/state.h"
#include "model/partitions.h"

namespace drover::control {
namespace {

/// Each look at the other pools costs a copy of the scheduler.
constexpr Duration longest_between_looks = 15s;
constexpr int most_passes = 4;

bool has_passed(const Workload& workload, const std::string& pool) {
  return std::ranges::count(workload.passed_pools, pool) > 0;
}

bool is_leaving(const Run& run) {
  return run.is_handed_over() && run.reason == Reason::NextPool;
}

/// A shared pool takes any run, so two of them would hand one back and forth.
std::vector<std::string> pools_to_leave_for(const Workload& workload, const Run& run,
                                            std::vector<std::string> pools, const Config& config) {
  std::erase_if(pools, [&](const std::string& name) {
    const PoolConfig* pool = pool_named(name, config);
    return pool == nullptr || name == run.pods[0].pool ||
           (pool->is_shared() && has_passed(workload, name));
  });
  return pools;
}

}  // namespace

bool LiveWorkload::has_next_pool() const {
  return !record_.policy.empty() && record_.pools.size() > 1;
}

void LiveWorkload::note_policy(Step step) {
  if (record_.policy.empty()) return;
  note(nullptr, {.created_at = step.now, .reason = "Policy", .message = record_.policy},
       step.journal);
}

void LiveWorkload::note_choice_of_pool(const Run& run, Step step) {
  const WorkloadHeader& header = header_of(run.position);
  if (header.policy.empty()) return;
  std::vector<std::string> reasons;
  for (const std::string& pool : header.pools) {
    if (pool == run.pods[0].pool) break;
    reasons.push_back(formatted(
        "pool {} {}", pool,
        has_passed(record_, pool) ? "was passed over" : "has no room, quota or credit for it now"));
  }
  if (reasons.empty()) return;
  note(&run,
       {.created_at = step.now,
        .reason = "FellBack",
        .message = formatted("It goes to pool {}, the next by its policy, since {}",
                             run.pods[0].pool, join(reasons, ", and "))},
       step.journal);
}

void LiveWorkload::pass_over_pool(const Run& run, const std::string& why, Step step) {
  if (!has_next_pool() || run.pods.empty()) return;
  const std::string& pool = run.pods[0].pool;
  std::erase(record_.passed_pools, pool);
  record_.passed_pools.push_back(pool);
  note(&run,
       {.created_at = step.now,
        .reason = "PoolPassedOver",
        .message = formatted("Pool {} {}, so its policy tries the others first", pool, why)},
       step.journal);
}

/// Once all that fell back has started, the policy's own order holds again.
void LiveWorkload::forget_passed_pools() {
  if (record_.passed_pools.empty() || !ready_.empty() || !backing_off_.empty()) return;
  const auto leaves = [&](std::int64_t position) { return is_leaving(runs_.at(position)); };
  if (std::ranges::none_of(handed_over_, leaves)) record_.passed_pools.clear();
}

std::vector<std::pair<TimePoint, const Run*>> LiveWorkload::runs_on_patience() const {
  std::vector<std::pair<TimePoint, const Run*>> waiting;
  if (!has_next_pool() || !record_.pool_patience) return waiting;
  for (const std::int64_t position : handed_over_) {
    const Run& run = runs_.at(position);
    if (is_leaving(run)) {
      waiting.emplace_back(TimePoint(), &run);  // It has the first claim on other room.
    } else if (!is_being_withdrawn(run) && run.terms) {
      const bool was_taken_back = run.restarts > 0 && has_passed(record_, run.pods[0].pool);
      waiting.emplace_back(run.terms->placed_at + (was_taken_back ? 0ms : *record_.pool_patience),
                           &run);
    }
  }
  std::ranges::sort(waiting, {}, [](const auto& entry) {
    return std::pair(entry.first, entry.second->position);
  });
  return waiting;
}

void LiveWorkload::leave_for(std::int64_t position, const std::string& next, Step step) {
  Run& run = runs_.at(position);
  if (is_being_withdrawn(run) || !record_.pool_patience) return;
  if (run.restarts == 0 || !has_passed(record_, run.pods[0].pool)) {
    pass_over_pool(run, "has not started it within " + format_duration(*record_.pool_patience),
                   step);
  }
  withdraw(run, Reason::NextPool,
           formatted("It leaves the queue of pool {} for pool {}", run.pods[0].pool, next), step);
}

void State::follow_policy(const LiveWorkload& workload) {
  const auto waiting = workload.runs_on_patience();
  if (waiting.empty()) return;
  const Workload& record = workload.record();
  on_patience_.insert(record.id);
  const Duration pause = std::min(record.pool_patience.value_or(1s), longest_between_looks);
  next_pool_look_ = std::min(next_pool_look_, std::max(waiting[0].first, last_pool_look_ + pause));
}

/// A run gives up its place in a cluster's queue only if a trial starts it elsewhere.
void State::leave_slow_pools() {
  if (now_ < next_pool_look_) return;
  last_pool_look_ = now_;
  next_pool_look_ = TimePoint::max();

  scheduler::Scheduler trial = scheduler_;
  std::map<std::int64_t, std::vector<std::int64_t>> due;  // The longest waiting last.
  for (const std::int64_t id : std::exchange(on_patience_, {})) {
    const LiveWorkload* workload = find(id);
    if (workload == nullptr) continue;
    follow_policy(*workload);
    const Workload& record = workload->record();
    scheduler::Job job = job_of(record, now_);
    if (!keep_to_credit(record, job) || queue_of(*config_, record) == nullptr) continue;
    put_passed_pools_last(record, job);

    // One demand has one list of pools, so the runs in another queue wait for the next look.
    std::vector<std::string> targets;
    std::vector<std::int64_t> positions;
    for (const auto& [from, run] : workload->runs_on_patience()) {
      if (from > now_) break;
      std::vector<std::string> own = pools_to_leave_for(record, *run, job.request.pools, *config_);
      if (own.empty() || (!targets.empty() && own != targets)) continue;
      targets = std::move(own);
      positions.push_back(run->position);
      trial.release(allocations_.ticket_of(id, run->position), scheduler::Ending::interrupted);
    }
    if (positions.empty()) continue;
    job.request.pools = std::move(targets);
    trial.set_demand(job, std::ssize(positions));
    due[id].assign(positions.rbegin(), positions.rend());
  }

  for (int pass = 0; pass < most_passes && !due.empty(); ++pass) {
    const scheduler::Decisions decisions = trial.decide();
    for (const scheduler::Start& start : decisions.starts) {
      const auto entry = due.find(start.job);
      if (entry == due.end() || entry->second.empty()) continue;
      workloads_.at(start.job).leave_for(entry->second.back(), start.pods.at(0).pool, step());
      entry->second.pop_back();
      unflushed_.insert(start.job);
    }
    if (trial.next_wake() != now_) break;
  }
}

}  // namespace drover::control
