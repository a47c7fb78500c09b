#include "scheduler/scheduler.h"

#include "scheduler/order.h"
#include "scheduler/pass.h"

namespace drover::scheduler {

void Scheduler::configure(const Config& config, const Organization& organization) {
  world_.configure(config, organization);
  note_new_rules();
}

void Scheduler::set_nodes(std::vector<Node> nodes) {
  if (world_.cluster().has_hardware_of(nodes)) {
    world_.refresh_nodes(std::move(nodes));
    has_changed_ = true;
    return;
  }
  world_.set_nodes(std::move(nodes));
  note_new_rules();
}

void Scheduler::note_new_rules() {
  reservations_ = {};
  evicted_.clear();
  has_changed_ = has_new_windows_ = true;
}

void Scheduler::set_demand(const Job& job, std::int64_t count) {
  if (job.id > latest_job_ && count > 0) {
    latest_job_ = job.id;
    pace_.note_arrival(job.id);
    evicted_.clear();
  }
  has_changed_ |= world_.set_demand(job, count);
}

Ticket Scheduler::occupy(const Job& job, std::vector<Placement> pods, TimePoint started) {
  latest_job_ = std::max(latest_job_, job.id);
  has_changed_ = has_new_windows_ = true;
  return world_.occupy(job, std::move(pods), started);
}

void Scheduler::mark_leaving(Ticket ticket, bool was_preempted) {
  if (world_.holders()[ticket].stage != Holder::Stage::running) return;
  world_.mark_leaving(ticket, was_preempted ? std::optional(Holder::whoever_claims) : std::nullopt);
  has_changed_ = true;
}

void Scheduler::reseat(Ticket ticket, std::vector<Placement> pods, TimePoint started) {
  world_.reseat(ticket, std::move(pods), started);
  has_changed_ = true;
}

void Scheduler::release(Ticket ticket, Ending ending, std::optional<Duration> length) {
  const Holder& holder = world_.holders()[ticket];
  if (!holder.evicted_for) evicted_.clear();
  if (!length) length = world_.now() - holder.started;
  world_.release(ticket, ending == Ending::finished ? length : std::nullopt);
  has_changed_ = true;
}

Decisions Scheduler::decide() {
  Decisions decisions;
  if (world_.follow_clock()) note_new_rules();
  if (std::exchange(has_new_windows_, false)) close_windows(decisions);
  if (std::exchange(has_changed_, false) || world_.now() >= deadline_) {
    pace_.start_over();
  } else if (!is_behind()) {
    return decisions;
  }
  settle_promises(decisions);
  reservations_ = {};
  const bool is_unfinished = !world_.backlog().users().empty() &&
                             Pass(world_, reservations_, evicted_, pace_, decisions).run();
  if (is_unfinished) settle_promises(decisions);
  for (const std::int64_t job : next_jobs_) world_.set_next(job, false);
  next_jobs_ = reservations_.imminent_jobs();
  for (const std::int64_t job : next_jobs_) world_.set_next(job, true);
  deadline_ = is_unfinished ? world_.now() : next_deadline();
  return decisions;
}

void Scheduler::close_windows(Decisions& decisions) {
  for (const Ticket ticket : world_.holders().numbers()) {
    const Holder& holder = world_.holders()[ticket];
    const Queue& queue = world_.queues()[holder.traits.queue];
    if (queue.is_open || !queue.requeues || !holder.traits.preemptible ||
        holder.stage != Holder::Stage::running) {
      continue;
    }
    decisions.evictions.push_back({holder.job, ticket, Eviction::Cause::window});
    world_.mark_leaving(ticket, 0);
  }
}

void Scheduler::settle_promises(Decisions& decisions) {
  for (const auto& [job, ticket] : std::multimap(world_.promises())) {
    const Holder& holder = world_.holders()[ticket];
    if (holder.awaited.empty()) {
      world_.keep_promise(ticket);
      decisions.starts.push_back({job, ticket, holder.pods});
    } else if (world_.now() >= holder.patience_ends) {
      world_.withdraw(ticket);
    }
  }
}

/// The first end of a minimum run time, or of the patience with foreign work or with a run that is
/// leaving, or opening.
TimePoint Scheduler::next_deadline() const {
  if (world_.backlog().empty()) return never;
  TimePoint first =
      std::min(reservations_.next_opening(), world_.cluster().next_settling(world_.now()));
  const auto consider = [&](TimePoint time) {
    if (time > world_.now()) first = std::min(first, time);
  };
  for (const Ticket ticket : world_.leaving()) consider(world_.holders()[ticket].patience_ends);
  for (const auto& [job, ticket] : world_.promises())
    consider(world_.holders()[ticket].patience_ends);
  const std::vector<Pool>& pools = world_.cluster().pools();
  if (std::ranges::all_of(pools, [](const Pool& pool) { return pool.min_run_time == 0ms; })) {
    return first;
  }
  for (std::size_t project = 0; project < world_.accounts().projects().size(); ++project) {
    for (const Ticket ticket : world_.preemptible_of(project)) {
      const Holder& holder = world_.holders()[ticket];
      if (holder.pool) consider(holder.started + pools[*holder.pool].min_run_time);
    }
  }
  return first;
}

bool Scheduler::is_behind() const {
  return pace_.is_behind() && !world_.backlog().users().empty();
}

std::optional<TimePoint> Scheduler::next_wake() const {
  if (is_behind()) return world_.now();
  const bool has_work = !world_.backlog().empty() || !world_.holders().empty();
  const TimePoint wake = std::min(deadline_, has_work ? world_.queues().next_change() : never);
  return wake == never ? std::nullopt : std::optional(wake);
}

std::optional<Obstacle> Scheduler::explain(std::int64_t job, std::vector<Ticket>* holders) const {
  if (world_.backlog().find(job) == nullptr) return std::nullopt;
  return obstacle_of(world_, reservations_, job, holders);
}

std::optional<TimePoint> Scheduler::reserved_start(std::int64_t job) const {
  const Reservation* reservation = reservations_.room_kept_for(job);
  if (reservation == nullptr || !reservation->is_firm) return std::nullopt;
  return std::max(reservation->start, world_.now());
}

std::optional<TimePoint> Scheduler::passable_until(std::int64_t job) const {
  const Waiting* waiting = world_.backlog().find(job);
  if (waiting == nullptr || waiting->is_next || reservations_.room_kept_for(job) == nullptr ||
      world_.is_easy()) {
    return std::nullopt;
  }
  const std::size_t user = world_.backlog().lines()[waiting->line].traits.user;
  const TimePoint due =
      waiting->since + waiting->patience +
      delay_of(world_.users()[user], world_.backlog().runs_of(user), world_.fading());
  return due > world_.now() + 2min ? std::optional(due) : std::nullopt;
}

std::vector<Share> Scheduler::shares_of(const std::string& name, bool is_department) const {
  Accounts accounts = world_.accounts();
  accounts.divide(world_.cluster(), world_.fading());
  return accounts.shares_of(name, is_department);
}

}  // namespace drover::scheduler
