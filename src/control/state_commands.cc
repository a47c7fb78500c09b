#include <algorithm>

#include "base/text.h"
#include "billing/remedy.h"
#include "control/dependencies.h"
#include "control/jobs.h"
#include "control/replicas.h"
#include "control/state.h"
#include "model/serving.h"

namespace drover::control {
namespace {

Result<> check_revision(const Workload& workload, int expected) {
  if (workload.revision == expected) return {};
  return fail(ErrorCode::Conflict, "it was updated by another request meanwhile", "try again");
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

/// Its owner's other workloads that are pending or running.
std::vector<const LiveWorkload*> State::active_beside(const WorkloadHeader& header) const {
  std::vector<const LiveWorkload*> others;
  if (const auto owned = by_owner_.find(header.user); owned != by_owner_.end()) {
    for (const std::int64_t id : owned->second) {
      const LiveWorkload& other = workloads_.at(id);
      if (id != header.id && other.is_active()) others.push_back(&other);
    }
  }
  return others;
}

QueueCounts State::queue_counts_beside(const WorkloadHeader& header) const {
  QueueCounts counts;
  for (const LiveWorkload* other : active_beside(header)) ++counts[other->record().queue];
  return counts;
}

Result<> State::check_may_queue(const WorkloadHeader& header) const {
  if (organization_->project(header.project) == nullptr) {
    return fail_field("project", formatted("project {} has been deleted", header.project),
                      "`drover copy --project` submits it to another", ErrorCode::Conflict);
  }
  if (const auto lack = lack_of_credit(header)) {
    return fail_field(
        "project", *lack,
        billing::remedy_for_lack(accountant_, *organization_, {header.project, header.user}, now_),
        ErrorCode::Conflict);
  }
  return check_queue_count(*config_, header, [&] { return queue_counts_beside(header); });
}

std::vector<Wait> State::namesakes_of(const WorkloadHeader& header) const {
  std::vector<Wait> waits;
  for (const LiveWorkload* other : active_beside(header)) {
    const Workload& theirs = other->record();
    // One that waits for this one comes after it.
    if (theirs.name == header.name &&
        std::ranges::count(theirs.waits, header.id, &Wait::workload) == 0) {
      waits.push_back({.workload = theirs.id, .outcome = Outcome::any, .is_for_namesake = true});
    }
  }
  return waits;
}

/// Works out what a workload must wait for, now that it has runs to queue.
Accepted State::enqueue(LiveWorkload& workload, bool was_active, Accepted accepted) {
  note_stopping(workload);
  if (!workload.is_active()) return accepted;
  if (!was_active && workload.record().singleton) {
    const Workload& record = workload.record();
    workload.set_waits(with_namesakes(record, record.waits, namesakes_of(record)));
  }
  review_waits(workload, std::nullopt);
  if (!workload.is_active()) {
    accepted.warnings.emplace_back("a dependency can no longer be met, so it was stopped at once");
  }
  return accepted;
}

Result<Accepted> State::submit(Submission submission) {
  std::vector<std::string> warnings = TRY(check_fit(submission));
  WorkloadHeader& header = submission.header;
  TRY(check_may_queue(header));
  header.id = std::exchange(next_id_, next_id_ + id_count(header));
  header.created_at = now_;
  LiveWorkload& workload = add(header.id, {header, std::move(submission.waits), step()});
  journal_.changes.revisions.push_back({header.id, 1, std::move(submission.spec)});
  if (has_replicas(header)) Replicas::begin(workload, submission.replicas, step());
  if (submission.hold)
    workload.stop(std::nullopt, Reason::Held, "Held until it is resumed", step());
  mark(header.id);
  return enqueue(workload, false, {{header.id}, std::move(warnings)});
}

/// Refuses what cannot be; or else leaves in `submission.waits` all that it is to wait for.
Result<> State::replace_waits(LiveWorkload& workload, Submission& submission) {
  const Workload& record = workload.record();
  if (record.runs.pending + record.runs.stopped + record.runs.failed == 0) {
    return fail_field("dependsOn", formatted("workload {} has no run left to start", record.id),
                      "use `drover copy` for a new workload", ErrorCode::Conflict);
  }
  TRY(check_no_cycle(record.id, submission.waits, [this](std::int64_t id) {
    const LiveWorkload* other = find(id);
    return other == nullptr ? std::vector<Wait>() : other->record().waits;
  }));
  if (!submission.header.singleton) return {};
  submission.header.id = record.id;
  std::vector<Wait> namesakes = namesakes_of(submission.header);
  std::erase_if(namesakes, [&](const Wait& wait) { return wait.workload > record.id; });
  submission.waits = with_namesakes(submission.header, std::move(submission.waits), namesakes);
  return {};
}

Result<Accepted> State::update(std::int64_t id, int base_revision, Submission submission) {
  LiveWorkload* workload = TRY(changeable(id));
  TRY(check_revision(workload->record(), base_revision));
  std::vector<std::string> warnings = TRY(check_fit(submission));
  if (workload->is_active() && submission.header.queue != workload->record().queue) {
    TRY(check_may_queue(submission.header));
  }
  if (submission.replaces_waits) TRY(replace_waits(*workload, submission));
  if (workload->record().sweep) {
    return update_sweep(*workload, std::move(submission), std::move(warnings));
  }
  const bool is_service = has_replicas(workload->record());
  if (is_service) {
    update_replicas(*workload, submission, warnings);
  } else {
    workload->revise(std::move(submission.header), "from the next attempt", step());
  }
  journal_.changes.revisions.push_back(
      {id, workload->record().revision, std::move(submission.spec)});
  if (!is_service && workload->record().runs.running > 0) {
    warnings.emplace_back(
        "what is running keeps the old spec; `drover restart` applies the new one");
  } else if (!is_service && workload->first_handed_over() != nullptr) {
    warnings.emplace_back(
        "what waits in the cluster's queue keeps the old spec; `drover restart` submits the new "
        "one, at the back of that queue");
  }
  if (!submission.replaces_waits) return Accepted{{id}, std::move(warnings)};
  workload->set_waits(std::move(submission.waits));
  if (workload->record().reason == Reason::DependencyNeverSatisfied) {
    warnings.emplace_back("it stays stopped until `drover resume` queues it again");
  }
  return enqueue(*workload, true, {{id}, std::move(warnings)});
}

Result<Accepted> State::amend(std::int64_t id, int base_revision, store::StoredSpec spec) {
  LiveWorkload* workload = TRY(changeable(id));
  TRY(check_revision(workload->record(), base_revision));
  workload->revise(workload->record(), "at once", step());
  journal_.changes.revisions.push_back({id, workload->record().revision, std::move(spec)});
  mark(id);
  return Accepted{{id}};
}

Result<Accepted> State::stop(Target target, const std::string& by) {
  TRY(stop_waiting(target, by));
  LiveWorkload* workload = find(target.workload);
  if (workload != nullptr) {
    workload->stop(target.position, Reason::Cancelled, "Stopped by " + by, step());
    note_stopping(*workload);
    mark(target.workload);
  }
  return Accepted{target};
}

Result<Accepted> State::resume(Target target) {
  LiveWorkload* workload = TRY(changeable(target.workload));
  const bool was_active = workload->is_active();
  if (!was_active) TRY(check_may_queue(workload->record()));
  TRY(workload->resume(target.position, step()));
  return enqueue(*workload, was_active, {target});
}

Result<Accepted> State::restart(Target target) {
  LiveWorkload* workload = TRY(changeable(target.workload));
  const bool was_active = workload->is_active();
  if (!was_active) TRY(check_may_queue(workload->record()));
  if (was_active && !target.position && Replicas::roll_in_place(*workload, step())) {
    return Accepted{target, {"the rollout goes on in place: each old replica leaves first"}};
  }
  workload->restart(target.position, step());
  return enqueue(*workload, was_active, {target});
}

Result<Accepted> State::remove(std::int64_t id, const std::string& by) {
  LiveWorkload* workload = find(id);
  if (workload != nullptr && !workload->record().deleted_at) {
    workload->begin_deletion("Deleted by " + by, step());
    note_stopping(*workload);
    mark(id);
  }
  return Accepted{{id}};
}

Result<Accepted> State::reorganize(const std::function<Result<>(Organization&)>& edit,
                                   const std::string& by) {
  Organization edited = *organization_;
  TRY(edit(edited));
  for (const Project& project : organization_->projects) {
    if (edited.project(project.name) != nullptr) continue;
    if (accountant_.has_balance(project.name)) {
      return fail(ErrorCode::Conflict,
                  formatted("project {} has credit, or owes some", project.name),
                  formatted("bring what `drover credit balance {}` shows to zero", project.name));
    }
    std::erase_if(edited.funding, [&](const Funding& own) { return own.project == project.name; });
    const auto live = std::ranges::count_if(workloads_, [&](const auto& entry) {
      return entry.second.is_active() && entry.second.record().project == project.name;
    });
    if (live == 0) continue;
    return fail(
        ErrorCode::Conflict,
        formatted("project {} has {} pending or running", project.name, count_of(live, "workload")),
        formatted("stop what `drover list --filter project=={}` shows, or wait", project.name));
  }
  close_sub_wallets(edited, by);
  organization_ = std::make_shared<const Organization>(std::move(edited));
  journal_.changes.organization = organization_;
  configure(config_);
  return Accepted{};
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

void State::add_to_profile(store::ProfileChange change) {
  journal_.changes.profiles.push_back(std::move(change));
}

void State::add_receipt(store::Receipt receipt, Target target) {
  receipt.workload = target.workload;
  receipt.position = target.position;
  receipt.created_at = now_;
  journal_.changes.receipts.push_back(std::move(receipt));
}

}  // namespace drover::control
