#include <algorithm>

#include "base/text.h"
#include "control/state.h"

namespace drover::control {
namespace {

Failure refuse_too_large(const Resources& asked, const scheduler::TooLarge& verdict) {
  const Resources& most = verdict.largest;
  if (!verdict.has_nodes)
    return fail_field("pools", "there is no node to run on", "see `drover pool list`");
  const auto refuse = [](std::string_view field, const std::string& amount,
                         const std::string& largest, std::string hint) {
    return fail_field(field,
                      formatted("{} can never fit: the largest node has {}", amount, largest),
                      std::move(hint));
  };
  if (asked.gpus > most.gpus) {
    return refuse("resources.gpus", amount_of(asked.gpus, "GPU"), amount_of(most.gpus, "GPU"),
                  most.gpus == Milli{}
                      ? "pass --gpus 0 to run without; `drover doctor` says why none was found"
                      : "pass --gpus " + format_milli(most.gpus) + " or less");
  }
  if (asked.cpus > most.cpus) {
    return refuse("resources.cpus", amount_of(asked.cpus, "CPU"), amount_of(most.cpus, "CPU"),
                  "pass --cpus " + format_milli(most.cpus) + " or less");
  }
  if (asked.memory > most.memory) {
    return refuse("resources.memory", format_bytes(asked.memory) + " of memory",
                  format_bytes_roughly(most.memory),
                  "pass --memory " + format_bytes(most.memory) + " or less");
  }
  return fail_field("resources", "it can never fit: no one node has all of it",
                    "compare it with `drover pool list`");
}

}  // namespace

Result<LiveWorkload*> State::changeable(std::int64_t id) {
  LiveWorkload* workload = find(id);
  if (workload == nullptr)
    return fail(ErrorCode::NotFound, formatted("there is no workload {}", id));
  if (workload->record().deleted_at || workload->record().phase == Phase::Deleting) {
    return fail(ErrorCode::Conflict, formatted("workload {} has been deleted", id),
                "submit it again; `drover get --yaml` shows its spec");
  }
  mark(id);
  return workload;
}

/// Refuses what can never fit, and warns of each limit that will not be enforced.
Result<std::vector<std::string>> State::check_fit(const Submission& submission) const {
  const WorkloadHeader& header = submission.header;
  if (const auto verdict = scheduler_.never_fits(request_of(header))) {
    return refuse_too_large(header.resources(), *verdict);
  }
  std::set<std::string> warnings;
  for (const Node& node : scheduler_.nodes()) {
    if (!header.pools.empty() && std::ranges::count(header.pools, node.pool) == 0) continue;
    const auto check = [&](bool is_asked, std::string_view field, const Enforcement& limit) {
      if (!is_asked || limit.enforced) return;
      warnings.insert(formatted("{}: the limit counts in the queue, but is not enforced on {}: {}",
                                field, node.name, limit.detail));
    };
    check(submission.limits_cpus, "resources.cpus", node.limits.cpus);
    check(header.memory > Bytes{}, "resources.memory", node.limits.memory);
  }
  return std::vector(warnings.begin(), warnings.end());
}

void State::wait_for_namesakes(LiveWorkload& workload) {
  const Workload& own = workload.record();
  std::vector<Wait> waits = own.waits;
  for (const auto& [id, other] : workloads_) {
    const Workload& theirs = other.record();
    if (id == own.id || !other.is_active() || theirs.uid != own.uid || theirs.name != own.name)
      continue;
    // One that waits for this one comes after it.
    if (std::ranges::count(theirs.waits, own.id, &Wait::workload) == 0)
      waits.push_back({id, Outcome::any});
  }
  workload.set_waits(std::move(waits));
}

/// Works out what a workload must wait for, now that it has runs to queue.
Accepted State::enqueue(LiveWorkload& workload, bool was_active, Accepted accepted) {
  if (!workload.is_active()) return accepted;
  if (!was_active && workload.record().singleton) wait_for_namesakes(workload);
  review_waits(workload, std::nullopt);
  if (!workload.is_active()) {
    accepted.warnings.emplace_back("a dependency can no longer be met, so it was stopped at once");
  }
  return accepted;
}

Result<Accepted> State::submit(Submission submission) {
  std::vector<std::string> warnings = TRY(check_fit(submission));
  WorkloadHeader& header = submission.header;
  header.id = std::exchange(next_id_, next_id_ + header.run_count());
  header.created_at = now_;
  LiveWorkload& workload =
      workloads_.try_emplace(header.id, header, std::move(submission.waits), step()).first->second;
  journal_.changes.revisions.push_back({header.id, 1, std::move(submission.spec)});
  if (submission.hold)
    workload.stop(std::nullopt, Reason::Held, "Held until it is resumed", step());
  mark(header.id);
  return enqueue(workload, false, {{header.id}, std::move(warnings)});
}

Result<Accepted> State::update(std::int64_t id, int base_revision, Submission submission) {
  LiveWorkload* workload = TRY(changeable(id));
  if (workload->record().revision != base_revision) {
    return fail(ErrorCode::Conflict, "it was updated by another request meanwhile", "try again");
  }
  std::vector<std::string> warnings = TRY(check_fit(submission));
  workload->revise(std::move(submission.header), step());
  journal_.changes.revisions.push_back(
      {id, workload->record().revision, std::move(submission.spec)});
  if (workload->record().runs.running > 0) {
    warnings.emplace_back(
        "what is running keeps the old spec; `drover restart` applies the new one");
  }
  return Accepted{{id}, std::move(warnings)};
}

Result<Accepted> State::stop(Target target, const std::string& by) {
  LiveWorkload* workload = find(target.workload);
  if (workload != nullptr) {
    workload->stop(target.position, Reason::Cancelled, "Stopped by " + by, step());
    mark(target.workload);
  }
  return Accepted{target};
}

Result<Accepted> State::resume(Target target) {
  LiveWorkload* workload = TRY(changeable(target.workload));
  const bool was_active = workload->is_active();
  TRY(workload->resume(target.position, step()));
  return enqueue(*workload, was_active, {target});
}

Result<Accepted> State::restart(Target target) {
  LiveWorkload* workload = TRY(changeable(target.workload));
  const bool was_active = workload->is_active();
  workload->restart(target.position, step());
  return enqueue(*workload, was_active, {target});
}

Result<Accepted> State::remove(std::int64_t id, const std::string& by) {
  LiveWorkload* workload = find(id);
  if (workload != nullptr && !workload->record().deleted_at) {
    workload->begin_deletion("Deleted by " + by, step());
    mark(id);
  }
  return Accepted{{id}};
}

void State::expire(std::int64_t id, TimePoint cutoff) {
  const LiveWorkload* workload = find(id);
  if (workload == nullptr || workload->is_active()) return;
  if (workload->record().finished_at < cutoff) (void)remove(id, "retention.finished");
}

void State::finish_deletion(std::int64_t id, const std::string& problem) {
  if (LiveWorkload* workload = find(id)) {
    workload->finish_deletion(problem, step());
    mark(id);
  }
}

void State::add_receipt(store::Receipt receipt, Target target) {
  receipt.workload = target.workload;
  receipt.position = target.position;
  receipt.created_at = now_;
  journal_.changes.receipts.push_back(std::move(receipt));
}

}  // namespace drover::control
