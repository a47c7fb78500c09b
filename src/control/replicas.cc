// How many replicas there are. What a new revision does to them is in replicas_rollout.cc.

#include "control/replicas.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "model/serving.h"

namespace drover::control {
namespace {

/// What takes no connections counts as ready once it has run for this long, so that a command
/// which fails at once does not.
constexpr Duration steady_spell = 2s;

/// Whether it runs, or will again with nobody asking.
bool goes_on(const Run* run) {
  const bool is_leaving = run->phase == Phase::Stopping || is_being_withdrawn(*run);
  const bool stays_away = run->reason == Reason::Cancelled || run->reason == Reason::Held ||
                          run->reason == Reason::OutOfCredit || run->reason == Reason::IdleGpus;
  return !has_ended(run->phase) && !(is_leaving && stays_away);
}

}  // namespace

std::optional<Replicas> Replicas::of(LiveWorkload* workload, Step step) {
  if (workload == nullptr || !workload->record_.serving) return std::nullopt;
  return Replicas(*workload, *workload->record_.serving, step);
}

void Replicas::begin(LiveWorkload& workload, const ReplicaRules& rules, Step step) {
  ServingState& state = workload.record_.serving.emplace(ServingState{rules, rules.initial});
  state.slots.assign(workload.runs_.size(), {.is_wanted = true, .revision = state.revision});
  Replicas(workload, state, step).follow();
}

ReplicaSlot& Replicas::slot_of(const Run& run) const {
  return state_.slots.at(static_cast<std::size_t>(run.position));
}

/// The revision that all replicas are to have in the end.
int Replicas::latest() const {
  return state_.rollout ? state_.rollout->revision : state_.revision;
}

Replicas::Runs Replicas::wanted() const {
  return workload_.runs_at(std::nullopt);
}

Replicas::Runs Replicas::wanted_of_latest() const {
  Runs runs = wanted();
  std::erase_if(runs, [&](const Run* run) { return slot_of(*run).revision != latest(); });
  return runs;
}

bool Replicas::has_any_going() const {
  return std::ranges::any_of(wanted(), goes_on);
}

bool Replicas::is_going() const {
  return is_dormant(record_) || (!record_.untouched.stopped && has_any_going());
}

/// Not every inference workload is a server: a Deployment may be anything.
bool Replicas::needs_answer() const {
  return state_.answers ||
         std::ranges::any_of(wanted(), [&](const Run* run) { return has_answered(record_, *run); });
}

bool Replicas::is_ready(const Run& run) const {
  if (run.phase != Phase::Running) return false;
  return has_answered(record_, run) || (!needs_answer() && run.since + steady_spell <= step_.now);
}

void Replicas::scale(int desired, const std::string& why) {
  desired = std::clamp(desired, state_.rules.least, state_.rules.most);
  if (desired == state_.desired || !is_going()) return;
  tell("Scaled", formatted("Scaled from {} to {}{}{}", state_.desired, count_of(desired, "replica"),
                           why.empty() ? "" : ": ", why));
  state_.desired = desired;
}

void Replicas::note_answering(std::int64_t position, int attempt) {
  const auto entry = workload_.runs_.find(position);
  if (entry == workload_.runs_.end()) return;
  const Run& run = entry->second;
  if (run.attempt != attempt || !has_pod(run.phase) || has_answered(record_, run)) return;
  slot_of(run).answered = attempt;
  if (slot_of(run).revision == state_.revision) state_.answers = true;
  tell("Answering", "It answers on its port", &run);
}

void Replicas::retire(std::int64_t position, int attempt) {
  const auto entry = workload_.runs_.find(position);
  if (entry == workload_.runs_.end()) return;
  Run& run = entry->second;
  if (run.attempt != attempt || !slot_of(run).drain_until) return;
  slot_of(run).drain_until.reset();
  workload_.stop_run(run, Reason::Cancelled, "It is not needed, and has no request left", step_);
}

void Replicas::follow() {
  // What waited was stopped, or one replica was resumed. What is paid for must serve and scale.
  if (record_.untouched.stopped && has_any_going()) workload_.set_untouched(std::nullopt);
  if (is_going()) {
    follow_while_going();
  } else {
    follow_while_stopped();
  }
  stop_unwanted();
}

/// It has the slots that `resume` is to fill, and starts nothing.
void Replicas::follow_while_stopped() {
  if (state_.rollout) {
    tell("RolloutEnded",
         formatted("It was stopped, so revision {} is what it will start with", latest()));
    settle_on_latest();
  }
  Runs runs = wanted();
  for (const Run* run : runs) {
    if (!run->is_with_engine()) slot_of(*run).revision = latest();
  }
  keep_best(runs, state_.desired, "Scaled down to " + count_of(state_.desired, "replica"));
  for (auto count = std::ssize(runs); count < state_.desired; ++count) {
    Run& run = claim_slot(latest());
    workload_.count_setback(run, -1);
    run.finish(step_.now);
    workload_.move(run, Phase::Stopped, record_.untouched.stopped.value_or(Reason::Cancelled),
                   "It starts when the workload is resumed", step_.now, step_.journal);
  }
}

/// Replicas of the latest revision come one at a time while there are others to take over from.
void Replicas::follow_while_going() {
  clear_stale();
  Runs own = wanted_of_latest();
  Runs others = wanted();
  std::erase_if(others, [&](const Run* run) { return slot_of(*run).revision == latest(); });
  const std::int64_t desired = state_.desired;
  const std::int64_t at_least_one = std::max<std::int64_t>(desired, 1);
  const bool is_replacing = state_.rollout || !others.empty();
  const std::int64_t ready =
      is_replacing ? std::ranges::count_if(own, [&](const Run* run) { return is_ready(*run); }) : 0;
  if (state_.rollout && ready >= at_least_one) {
    tell("RolledOut", formatted("Revision {} serves", latest()));
    settle_on_latest();
  }

  const std::int64_t next = std::max<std::int64_t>(std::ssize(own), ready + 1);
  const std::int64_t own_count =
      state_.rollout ? std::min(at_least_one, next)
                     : std::min(desired, std::max(next, desired - std::ssize(others)));
  const bool surges = state_.rollout && !state_.rollout->is_in_place;
  const std::int64_t other_count =
      std::max<std::int64_t>(desired - (surges ? ready : own_count), 0);
  keep_best(others, other_count, formatted("Revision {} takes its place", latest()));
  keep_best(own, own_count, "Scaled down to " + count_of(desired, "replica"));
  if (!state_.rollout) {
    for (auto count = std::ssize(own); count < own_count; ++count) add(latest());
    return;
  }

  // One that is leaving still holds its room, and its port.
  const auto occupied = std::ranges::count_if(workload_.runs_, [&](const auto& entry) {
    return slot_of(entry.second).is_wanted || entry.second.is_with_engine();
  });
  if (std::ssize(own) < own_count && occupied < at_least_one + (surges ? 1 : 0)) {
    state_.rollout->since = step_.now;
    add(latest());
  }
  for (auto count = std::ssize(others); count < other_count; ++count) add(state_.revision);
}

/// A replica of a revision that was dropped or overtaken is kept only for as long as it runs.
void Replicas::clear_stale() {
  for (Run* run : wanted()) {
    ReplicaSlot& slot = slot_of(*run);
    const bool is_stale = slot.revision != latest() && slot.revision != state_.revision;
    if (!is_stale || run->phase == Phase::Running) continue;
    if (run->phase == Phase::Pending && !run->is_handed_over()) {
      slot.revision = state_.revision;
      workload_.restart(run->position, step_);  // Its back-off was another revision's.
    } else {
      let_go(*run, formatted("Revision {} takes its place", latest()));
    }
  }
}

void Replicas::keep_best(Runs& runs, std::int64_t count, const std::string& why) {
  if (std::ssize(runs) <= count) return;
  const auto worth = [&](const Run* run) {
    const bool is_running = run->phase == Phase::Running;
    return std::tuple(is_running && has_answered(record_, *run), is_running, goes_on(run),
                      has_pod(run->phase), slot_of(*run).revision == state_.revision,
                      -run->position);
  };
  std::ranges::sort(runs, std::greater(), worth);
  for (; std::ssize(runs) > count; runs.pop_back()) let_go(*runs.back(), why);
}

/// One that may have requests is left to finish them.
void Replicas::let_go(Run& run, const std::string& why) {
  ReplicaSlot& slot = slot_of(run);
  slot.is_wanted = false;
  workload_.has_changed_ = true;
  const bool may_have_requests =
      run.phase == Phase::Running || (run.phase == Phase::Degraded && has_answered(record_, run));
  if (!may_have_requests) return workload_.stop_run(run, Reason::Cancelled, why, step_);
  slot.drain_until = step_.now + state_.rules.drain_timeout;
  const std::string message = why + ". It gets no more requests, and stops once it has none";
  if (run.phase == Phase::Running) {
    workload_.touch(run.position).reason = Reason::Draining;
    run.message = message;
  }
  tell(name_of(Reason::Draining), message, &run);
}

/// Those whose time to drain is up, and those that were queued again meanwhile.
void Replicas::stop_unwanted() {
  for (auto& [position, run] : workload_.runs_) {
    ReplicaSlot& slot = slot_of(run);
    if (slot.is_wanted) continue;
    const bool is_up = run.phase == Phase::Running || run.phase == Phase::Degraded;
    if (is_up && slot.drain_until > step_.now) continue;
    slot.drain_until.reset();
    if (run.phase == Phase::Stopping) continue;
    workload_.stop_run(
        run, Reason::Cancelled,
        is_up ? "It is not needed, and serving.drainTimeout has passed" : "It is not needed",
        step_);
  }
}

/// The first slot whose run has ended, or else a new one, whose run is pending.
Run& Replicas::claim_slot(int revision) {
  const auto spare = std::ranges::find_if(workload_.runs_, [&](const auto& entry) {
    return !slot_of(entry.second).is_wanted && has_ended(entry.second.phase);
  });
  if (spare != workload_.runs_.end()) {
    slot_of(spare->second) = {.is_wanted = true, .revision = revision};
    return spare->second;
  }
  const std::int64_t position = record_.runs.total++;
  ++(record_.untouched.stopped ? record_.runs.stopped : record_.runs.pending);
  record_.array = replica_slots(record_.runs.total);
  workload_.has_new_header_ = true;
  state_.slots.push_back({.is_wanted = true, .revision = revision});
  Run& run = workload_.touch(position);
  run.since = step_.now;
  return run;
}

/// One that is draining has its model loaded, so it is taken back rather than another started.
void Replicas::add(int revision) {
  for (auto& [position, run] : workload_.runs_) {
    ReplicaSlot& slot = slot_of(run);
    if (!slot.drain_until || slot.revision != revision || run.phase != Phase::Running) continue;
    slot.is_wanted = true;
    slot.drain_until.reset();
    workload_.touch(position).reason.reset();
    run.message = "It is needed again";
    return tell("TakenBack", run.message, &run);
  }
  Run& run = claim_slot(revision);
  if (has_ended(run.phase)) workload_.run_again(run, step_);
}

std::optional<TimePoint> Replicas::next_look() const {
  std::optional<TimePoint> first;
  const auto consider = [&](TimePoint at) {
    if (at > step_.now) first = std::min(at, first.value_or(at));
  };
  for (const ReplicaSlot& slot : state_.slots) {
    if (slot.drain_until) consider(*slot.drain_until);
  }
  if (state_.rollout) consider(state_.rollout->since + state_.rules.rollout_timeout);
  if (state_.answers) return first;
  for (const Run* run : wanted_of_latest()) {
    if (run->phase == Phase::Running) consider(run->since + steady_spell);
  }
  return first;
}

void Replicas::tell(std::string reason, std::string message, const Run* run) {
  workload_.note(
      run, {.created_at = step_.now, .reason = std::move(reason), .message = std::move(message)},
      step_.journal);
}

}  // namespace drover::control
