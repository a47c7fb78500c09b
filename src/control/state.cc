// How State follows up changes. Its commands are in state_commands.cc, its answers in
// state_answers.cc, and what an engine decides for itself in state_cluster.cc.

#include "control/state.h"

#include "base/text.h"
#include "billing/prices.h"
#include "control/dependencies.h"
#include "control/jobs.h"
#include "control/replicas.h"

namespace drover::control {

State::State(store::LiveState stored, HandleOf handle_of, TimePoint now)
    : organization_(std::make_shared<const Organization>(std::move(stored.organization))),
      accountant_(std::move(stored.accounting)),
      next_id_(stored.next_id),
      handle_of_(std::move(handle_of)) {
  set_time(now);
  configure(config_);
  for (const Habit& habit : stored.habits) scheduler_.remember(habit);
  for (store::LoadedWorkload& loaded : stored.workloads) {
    const std::int64_t id = loaded.workload.id;
    LiveWorkload& workload = add(id, LiveWorkload(std::move(loaded)));
    for (const auto& [position, run] : workload.runs()) {
      if (!run.is_with_engine()) continue;
      occupy(workload.record(), run);
      // A cluster may take long to say that it ended days ago.
      if (!workload.record().handover.is_for_cluster() && !workload.record().external)
        meter(workload.record(), run);
      credit_watch_.await(workload.record().project, {id, position}, now_);
      if (workload.record().external) external_ids_.insert(run.engine_id);
    }
    for (const Wait& wait : workload.record().waits) dependents_[wait.workload].insert(id);
    if (workload.record().phase == Phase::Deleting) workload.begin_deletion("Deleted", step());
    if (stored.behind) workload.distrust(step());
    Replicas::take_up(workload, step());
    note_stopping(workload);
    mark(id);
  }
}

void State::set_time(TimePoint now) {
  now_ = now;
  scheduler_.set_time(now);
}

void State::set_nodes(std::vector<Node> nodes) {
  scheduler_.set_nodes(std::move(nodes));
  if (billing::has_prices(*config_)) {
    for (const auto& [id, workload] : workloads_) unsettled_.insert(id);
  }
  ++version_;
}

void State::configure(std::shared_ptr<const Config> config) {
  // Any workload that waits may now have another price, or have lost its queue.
  const bool has_prices = billing::has_prices(*config_) || billing::has_prices(*config);
  if ((has_prices && config != config_) ||
      !std::ranges::equal(config->queues, config_->queues, {}, &QueueConfig::name,
                          &QueueConfig::name)) {
    for (const auto& [id, workload] : workloads_) unsettled_.insert(id);
  }
  config_ = std::move(config);
  scheduler_.configure(*config_, *organization_);
  accountant_.set_funding(organization_->funding);
  credit_watch_.note_all();
  ++version_;
}

LiveWorkload& State::add(std::int64_t id, LiveWorkload workload) {
  by_owner_[workload.record().user].insert(id);
  return workloads_.emplace(id, std::move(workload)).first->second;
}

void State::forget(std::int64_t id) {
  by_owner_[workloads_.at(id).record().user].erase(id);
  workloads_.erase(id);
}

LiveWorkload* State::find(std::int64_t id) {
  const auto entry = workloads_.find(id);
  return entry == workloads_.end() ? nullptr : &entry->second;
}

void State::mark(std::int64_t id) {
  unsettled_.insert(id);
  unflushed_.insert(id);
}

void State::take_in(store::LoadedWorkload loaded) {
  const std::int64_t id = loaded.workload.id;
  if (LiveWorkload* workload = find(id)) {
    workload->add_runs(loaded.runs);
  } else {
    add(id, LiveWorkload(std::move(loaded)));
  }
}

void State::unpin(std::int64_t id) {
  if (--pins_[id] <= 0) pins_.erase(id);
  if (has(id)) unflushed_.insert(id);
}

void State::observe(const engines::Observation& seen) {
  const auto parts = split(seen.key, '.');
  const std::int64_t id = parse_integer(parts[0]).value_or(0);
  LiveWorkload* workload = find(id);
  if (workload == nullptr || parts.size() < 2) return;
  const std::int64_t position = parse_integer(parts[1]).value_or(0);
  const Run* run = workload->subject_of(position, seen);
  if (run == nullptr) return;
  // A job that is cancelled on its way back into the queue keeps the times of its last run.
  if (seen.reason == Reason::Cancelled && run->restarts > 0 && !run->started_at &&
      seen.started_at && seen.started_at < run->terms->placed_at) {
    return observe({.kind = seen.kind,
                    .key = seen.key,
                    .message = seen.message,
                    .restarts = seen.restarts,
                    .finished_at = now_,
                    .reason = seen.reason});
  }
  if (!seen.room.empty() && !run->started_at) reseat(*workload, position, seen);
  const PodNews news = workload->observe(position, seen, step());
  if (news.checkpoint_at) {
    scheduler_.mark_checkpoint(allocations_.ticket_of(id, position), *news.checkpoint_at);
  }
  if (seen.kind != engines::Observation::Kind::checkpointed &&
      seen.kind != engines::Observation::Kind::event) {
    credit_watch_.hear_of(workload->record().project, {id, position});
  }
  if (news.keeps_room) {
    charge(workload->record(), position, news.spell);
  } else if (news.has_ended) {
    if (workload->record().external) external_ids_.erase(run->engine_id);
    using enum scheduler::Ending;
    scheduler_.release(allocations_.remove(id, position),
                       news.whole_length ? finished : interrupted, news.whole_length);
    charge(workload->record(), position, news.spell);
  } else if (seen.started_at) {
    meter(workload->record(), *run);
  } else if (seen.kind == engines::Observation::Kind::unreachable) {
    // Nothing is to be stopped for credit that may never have been spent.
    charge(workload->record(), position, std::nullopt);
  }
  mark(id);
}

Journal State::advance(bool may_start) {
  while (!wakes_.empty() && wakes_.begin()->first <= now_) {
    const std::int64_t id = wakes_.extract(wakes_.begin()).value().second;
    if (LiveWorkload* workload = find(id)) {
      workload->wake(now_);
      review_waits(*workload, id);
      mark(id);
    }
  }
  settle();
  review_credit();
  settle();
  if (may_start) carry_out(scheduler_.decide());
  leave_slow_pools();
  add_pod_security();
  billing::Postings postings = accountant_.take_postings();
  journal_.changes.ledger = std::move(postings.ledger);
  journal_.changes.usage = std::move(postings.usage);
  journal_.changes.habits = scheduler_.take_changed_habits();
  if (!unflushed_.empty()) ++version_;
  for (const std::int64_t id : std::exchange(unflushed_, {})) {
    LiveWorkload& workload = workloads_.at(id);
    workload.sum_up(step());
    workload.flush(journal_, pins_.contains(id));
    if (has_ended(workload.record().phase) && !pins_.contains(id)) forget(id);
  }
  return std::exchange(journal_, {});
}

void State::add_pod_security() {
  for (Action& action : journal_.actions) {
    auto* start = std::get_if<StartPod>(&action);
    if (start == nullptr || !start->request.handover.kubernetes) continue;
    const Project* project =
        organization_->project(workloads_.at(start->request.id).record().project);
    if (project != nullptr) start->request.pod_security = project->pod_security;
  }
}

void State::carry_out(scheduler::Decisions decisions) {
  for (scheduler::Start& start : decisions.starts) {
    LiveWorkload& workload = workloads_.at(start.job);
    const Money rate = rate_for(workload.record(), workload.header_in_line().queue, start.pods);
    const std::string handle = handle_of_(start.pods.at(0).pool);
    allocations_.add(start.job, workload.place(std::move(start.pods), handle, rate, step()),
                     start.ticket);
    unflushed_.insert(start.job);
    follow_policy(workload);
    // Replicas of its other revision may be next in line.
    const auto& serving = workload.record().serving;
    if (serving && serving->rollout) wakes_.emplace(now_, start.job);
  }
  for (const scheduler::Eviction& eviction : decisions.evictions) {
    const bool is_by_window = eviction.cause == scheduler::Eviction::Cause::window;
    workloads_.at(eviction.job)
        .evict(allocations_.position_of(eviction.ticket),
               is_by_window ? Reason::WindowEnded : Reason::Preempted, describe(eviction), step());
    unflushed_.insert(eviction.job);
  }
}

/// So that nothing is preempted for room that is about to be free.
void State::note_stopping(const LiveWorkload& workload) {
  for (const auto& [position, run] : workload.runs()) {
    if (run.phase != Phase::Stopping) continue;
    scheduler_.mark_leaving(allocations_.ticket_of(run.workload, position),
                            run.reason == Reason::Preempted);
  }
}

/// Brings the queue up to date, and follows each change down the chains of dependencies.
void State::settle() {
  while (!unsettled_.empty()) {
    const std::int64_t id = unsettled_.extract(unsettled_.begin()).value();
    LiveWorkload& workload = workloads_.at(id);
    follow_replicas(workload);
    workload.follow_sweep(step());
    // An array between two of its runs is summed up after the next has started, or it would
    // flicker through Pending.
    if (!workload.record().array || !workload.is_active()) workload.sum_up(step());
    update_queue(workload);
    withdraw_unfunded(workload);
    follow_policy(workload);

    const auto dependents = dependents_.extract(id);
    if (!dependents) continue;
    for (const std::int64_t dependent : dependents.mapped()) {
      if (LiveWorkload* waiting = find(dependent)) review_waits(*waiting, id);
    }
  }
}

/// Judges its dependencies on the workload that `changed`, or all of them. Given its own id, it
/// looks only at their delays.
void State::review_waits(LiveWorkload& workload, std::optional<std::int64_t> changed) {
  const Workload& record = workload.record();
  if (!workload.is_active() || record.waits.empty()) return;  // `resume` judges them afresh.
  const Finder finder = [this](std::int64_t id) { return find(id); };
  if (workload.follow(review(record, record.waits, changed, finder, now_), step())) mark(record.id);
  for (const Wait& wait : record.waits) {
    if (wait.is_lost || wait.until || (changed && changed != wait.workload)) continue;
    dependents_[wait.workload].insert(record.id);
  }
}

void State::update_queue(const LiveWorkload& workload) {
  std::optional<Workload> as_it_was;
  if (const WorkloadHeader& header = workload.header_in_line(); &header != &workload.record()) {
    as_it_was = Workload{header, workload.record()};
  }
  const Workload& record = as_it_was ? *as_it_was : workload.record();
  scheduler::Job job = job_of(record, now_);
  const bool may_ask = keep_to_credit(record, job) && queue_of(*config_, record) != nullptr;
  put_passed_pools_last(record, job);
  scheduler_.set_demand(job, may_ask ? workload.demand(now_) : 0);
  if (const auto wake = workload.next_wake(now_)) wakes_.emplace(*wake, record.id);
}

std::optional<TimePoint> State::next_wake() const {
  constexpr TimePoint never = TimePoint::max();
  const TimePoint first =
      std::min({wakes_.empty() ? never : wakes_.begin()->first, next_pool_look_,
                scheduler_.next_wake().value_or(never), credit_watch_.next_due().value_or(never)});
  return first == never ? std::nullopt : std::optional(std::max(first, now_));
}

}  // namespace drover::control
