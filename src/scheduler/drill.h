#pragma once

// Plays the server's part for the property tests, and checks each decision against its own books.

#include <stdexcept>

#include "scheduler/books.h"
#include "scheduler/scheduler.h"

namespace drover::scheduler {

/// Ends a seed's run at the first rule that is broken.
inline void require(bool holds, const char* rule, std::int64_t job = 0) {
  if (!holds) throw std::logic_error(std::string(rule) + " (job " + std::to_string(job) + ")");
}

class Drill {
 public:
  struct Workload {
    Job job;
    std::int64_t waiting = 1;
    std::optional<Duration> length;  ///< Nothing for one that outlasts even its time limit.
    Duration grace{};
  };
  struct Run : Holding {
    TimePoint started;
    TimePoint ends;
    bool is_leaving = false;
    bool was_evicted = false;
  };

  explicit Drill(std::uint64_t seed) : dice(seed), site(random_site(dice)) { restart(); }

  void configure() {
    scheduler_.configure(site.config, site.organization);
    scheduler_.set_nodes(site.nodes);
    claims_.clear();
  }

  /// Tells of the nodes again, as a cluster's engine does all the time.
  void report_nodes() { scheduler_.set_nodes(site.nodes); }

  void change_health(Node& node) {
    const Resources foreign = node.foreign;
    shuffle_health(dice, node);
    if (foreign == Resources{} && node.foreign != foreign) foreign_settles_at_ = now + 1h;
    for (const auto& [ticket, promise] : promises_) {
      if (std::ranges::count(promise.pods, node.name, &Placement::node) > 0) {
        claims_.erase(promise.job.id);
      }
    }
    report_nodes();
  }

  std::int64_t submit(Workload workload) {
    const std::int64_t id = workload.job.id = std::ssize(workloads) + 1;
    workload.job.since = now;
    workloads[id] = std::move(workload);
    renew_demand(id);
    return id;
  }

  void update(std::int64_t id, Job job, std::int64_t waiting) {
    Workload& workload = workloads.at(id);
    job.id = id;
    job.since = workload.job.since;
    workload.job = std::move(job);
    workload.waiting = waiting;
    claims_.erase(id);
    renew_demand(id);
  }

  void cancel(std::int64_t id) {
    update(id, workloads.at(id).job, 0);
    for (auto& [ticket, run] : runs) {
      if (run.job.id != id) continue;
      run.was_evicted = false;
      scheduler_.mark_leaving(ticket);
      if (!run.is_leaving) tell_to_stop(run);
    }
  }

  void checkpoint(Ticket ticket) { scheduler_.mark_checkpoint(ticket, now); }

  /// A new scheduler, which knows only what a server would have stored.
  void restart() {
    for (const Habit& habit : scheduler_.take_changed_habits()) {
      habits_[{habit.project, habit.user}] = habit;
    }
    scheduler_ = {};
    scheduler_.set_time(now);
    configure();
    for (const auto& [names, habit] : habits_) scheduler_.remember(habit);
    for (const auto& [old_ticket, run] : std::exchange(runs, {})) {
      const Ticket ticket = scheduler_.occupy(run.job, run.pods, run.started);
      if (run.is_leaving) scheduler_.mark_leaving(ticket);
      runs[ticket] = run;
    }
    for (const auto& [id, workload] : workloads) renew_demand(id);
  }

  /// When a run ends or the scheduler wants to be woken.
  [[nodiscard]] TimePoint next_event() const {
    TimePoint next = scheduler_.next_wake().value_or(never);
    for (const auto& [ticket, run] : runs) next = std::min(next, run.ends);
    return next;
  }

  /// Goes on to the next event, or to `latest` if that is sooner.
  void advance(TimePoint latest = never) {
    const QueueConfig& timed = site.config.queues.back();
    const TimePoint before = std::exchange(now, std::min(next_event(), latest));
    if (is_open(timed, before) != is_open(timed, now)) claims_.clear();
    scheduler_.set_time(now);
    std::erase_if(runs, [&](const auto& entry) {
      const auto& [ticket, run] = entry;
      if (run.ends > now) return false;
      scheduler_.release(ticket, run.is_leaving ? Ending::interrupted : Ending::finished);
      if (run.was_evicted) {
        ++workloads.at(run.job.id).waiting;
        renew_demand(run.job.id);
      }
      return true;
    });
    decide();
  }

  /// As often as the scheduler asks for at this moment.
  Decisions decide() {
    Decisions all;
    for (int passes = 0; passes == 0 || scheduler_.next_wake().value_or(never) <= now; ++passes) {
      require(passes < 1000, "the scheduler comes to rest");
      const Decisions& decisions = history.emplace_back(scheduler_.decide());
      note_promises();
      for (const Start& start : decisions.starts) carry_out(all.starts.emplace_back(start));
      for (const Eviction& one : decisions.evictions) carry_out(all.evictions.emplace_back(one));
    }
    for (const auto& [ticket, run] : runs) {
      require(run.is_leaving || !is_past_its_window(run), "a window's end requeues", run.job.id);
    }
    for (const std::int64_t id : claims_) {
      require(is_making_room(id), "a job that evicted others gets the room", id);
    }
    for (const auto& [id, workload] : workloads) {
      if (!runs.empty() || now < foreign_settles_at_) break;
      require(workload.waiting == 0 || !is_open(queue_of(site, workload.job), now) ||
                  !Books(site).could_start(workload.job),
              "nothing that could run waits on an empty cluster", id);
    }
    return all;
  }

  void check_explanations() const {
    const Books taken = books_with_promises([](const Run&) { return true; });
    for (const auto& [id, workload] : workloads) {
      std::vector<Ticket> holders;
      const std::optional<Obstacle> obstacle = scheduler_.explain(id, &holders);
      require(obstacle.has_value() == (workload.waiting > 0), "just what waits has a reason", id);
      if (!obstacle) continue;
      for (const Ticket ticket : holders) {
        require(runs.contains(ticket) || promises_.contains(ticket), "holders exist", id);
      }
      if (const auto* making = std::get_if<MakingRoom>(&*obstacle)) {
        const auto is_leaving = [&](Ticket ticket) { return runs.at(ticket).is_leaving; };
        require(making->runs > 0 && std::ranges::all_of(holders, is_leaving),
                "MakingRoom waits for runs that are leaving", id);
      } else {
        check_obstacle(workload.job, *obstacle, taken);
      }
    }
  }

  [[nodiscard]] bool is_making_room(std::int64_t id) const {
    const std::optional<Obstacle> obstacle = scheduler_.explain(id);
    return obstacle && std::holds_alternative<MakingRoom>(*obstacle);
  }

  template <class Predicate>
  [[nodiscard]] Books books_of(const Predicate& counts) const {
    Books books(site);
    for (const auto& [ticket, run] : runs) {
      if (counts(run)) books.add(run);
    }
    return books;
  }

  [[nodiscard]] bool is_protected(const Run& run) const {
    return now < run.started + pool_of(site, run.pool()).min_run_time;
  }

  Dice dice;
  Site site;
  TimePoint now{std::chrono::days(20'000)};
  std::map<std::int64_t, Workload> workloads;
  std::map<Ticket, Run> runs;
  std::vector<Decisions> history;

 private:
  using Reach = Books::Reach;

  void renew_demand(std::int64_t id) {
    scheduler_.set_demand(workloads.at(id).job, workloads.at(id).waiting);
  }

  void tell_to_stop(Run& run) {
    run.is_leaving = true;
    run.ends = std::min(run.ends, now + workloads.at(run.job.id).grace);
  }

  [[nodiscard]] bool is_past_its_window(const Run& run) const {
    const QueueConfig& queue = queue_of(site, run.job);
    return run.job.preemptible && queue.at_window_end == WindowEnd::requeue && !is_open(queue, now);
  }

  /// No decision says where room is promised, so that alone is read from the scheduler.
  void note_promises() {
    promises_.clear();
    for (const auto& [id, ticket] : scheduler_.world().promises()) {
      promises_[ticket] = {workloads.at(id).job, scheduler_.world().holders()[ticket].pods};
    }
  }

  template <class Predicate>
  [[nodiscard]] Books books_with_promises(const Predicate& counts) const {
    Books books = books_of(counts);
    for (const auto& [ticket, promise] : promises_) books.add(promise);
    return books;
  }

  void carry_out(const Start& start) {
    const std::int64_t id = start.job;
    Workload& workload = workloads.at(id);
    const Job& job = workload.job;
    require(workload.waiting-- > 0, "only what waits starts", id);
    require(!runs.contains(start.ticket), "a ticket names one run", id);
    require(is_open(queue_of(site, job), now), "nothing starts in a closed queue", id);
    require(std::ssize(start.pods) == job.request.pods, "a gang is whole", id);
    claims_.erase(id);

    const TimePoint ends =
        workload.length ? now + std::min(*workload.length, job.time_limit.value_or(Duration::max()))
                        : never;
    const Run& run = runs[start.ticket] = {{job, start.pods}, now, ends};
    const Books books = books_of([](const Run&) { return true; });
    const std::vector<Request> asked = pods_of(job.request);
    for (std::size_t rank = 0; rank < asked.size(); ++rank) {
      check_pod(run, run.pods[rank], asked[rank], books);
    }
    for (const auto& [name, capacity] : books.bounds_on(job, run.pool())) {
      require(
          books.charge(name, job, run.pool(), run.amount()) == 0 || books.used(name) <= capacity,
          "quotas, limits, users' caps and licences hold", id);
    }
  }

  void check_pod(const Run& run, const Placement& pod, const Request& request,
                 const Books& books) const {
    const std::int64_t id = run.job.id;
    require(pod.pool == run.pool() && may_use(site, run.job.request, pod.pool),
            "a gang is in one of its pools", id);
    if (pool_of(site, pod.pool).is_shared()) {
      require(pod.node.empty() && pod.gpus.empty() &&
                  to_amount(pod.resources) == books.most_counted(request, pod.pool),
              "a shared pool is given what was asked for, and no node", id);
      return;
    }
    const Node& node = books.node_of(pod);
    require(node.pool == pod.pool, "a pod is on a node of its pool", id);
    require(books.takes_work(node), "a node that is drained or down takes nothing", id);
    require(!node.takes_one_pod || std::ranges::count(run.pods, pod.node, &Placement::node) == 1,
            "a cluster's node takes one pod of a run", id);
    require(node.mixes_roles || run.job.request.roles.empty(), "roles mix only where they may", id);
    require(!node.picks_gpus || pod.gpus.empty(), "a cluster's cards have no numbers", id);
    require(!books.is_overfull(pod), "no node or card is over-allocated", id);
    std::int64_t cards = node.picks_gpus ? pod.resources.gpus.count / 1000 : 0;
    for (const Gpu& gpu : node.gpus) {
      if (std::ranges::count(pod.gpus, gpu.index) == 0) continue;
      require(!gpu.foreign_process, "a foreign process keeps its card", id);
      cards += gpu.memory >= request.gpus.memory ? 1 : 0;
    }
    require(cards >= request.gpus.cards && pod.resources.cpus >= request.cpus &&
                pod.resources.memory >= request.memory,
            "a pod gets what it asked for", id);
    if (request.exclusive) {
      require(books.pods_on(pod.node) == 1 && (node.mixes_roles || pod.resources.cpus == node.cpus),
              "an exclusive pod has its node", id);
    } else {
      require((node.picks_gpus ? cards : std::ssize(pod.gpus)) == request.gpus.cards &&
                  pod.resources.cpus == request.cpus && pod.resources.memory == request.memory,
              "a pod gets no more than it asked for", id);
    }
  }

  void carry_out(const Eviction& eviction) {
    const std::int64_t id = eviction.job;
    Run& run = runs.at(eviction.ticket);
    require(run.job.id == id && !run.is_leaving, "a run is evicted once", id);
    require(run.job.preemptible, "non-preemptible work is never evicted", id);
    if (eviction.cause == Eviction::Cause::window) {
      require(is_past_its_window(run), "only a window that requeues evicts", id);
    } else {
      const Job& asker = workloads.at(eviction.for_job).job;
      require(!is_protected(run), "the minimum run time is respected", id);
      if (eviction.cause == Eviction::Cause::priority) {
        require(asker.project == run.job.project && asker.priority > run.job.priority,
                "priority evicts only lower priorities of its own project", id);
      } else {
        const Books staying = books_with_promises([](const Run& one) { return !one.is_leaving; });
        require(asker.project != run.job.project && !staying.is_guaranteed(run),
                "reclaim takes nothing from a project within its quota", id);
      }
      claims_.insert(asker.id);
    }
    run.was_evicted = true;
    tell_to_stop(run);
  }

  void check_obstacle(const Job& job, const Obstacle& obstacle, const Books& taken) const {
    const Books empty(site);
    const bool is_too_large = !empty.fits_anywhere(job.request, Reach::all);
    require(std::holds_alternative<TooLarge>(obstacle) == is_too_large, "TooLarge is true", job.id);
    if (is_too_large) return;

    const QueueConfig& queue = queue_of(site, job);
    const auto* closed = std::get_if<Closed>(&obstacle);
    require((closed == nullptr) == is_open(queue, now), "Closed is true", job.id);
    if (closed != nullptr) {
      require(closed->opens_at > now && is_open(queue, *closed->opens_at) &&
                  !is_open(queue, *closed->opens_at - 1ms),
              "Closed says when the queue opens", job.id);
      return;
    }
    require(std::holds_alternative<Drained>(obstacle) !=
                empty.fits_anywhere(job.request, Reach::undrained),
            "Drained is true", job.id);
    if (const auto* capped = std::get_if<Capped>(&obstacle)) {
      require(capped->used == taken.used(capped->name) &&
                  capped->used + capped->asked > capped->capacity && !taken.could_start(job),
              "Capped is true", job.id);
    } else if (const auto* shortage = std::get_if<NotFree>(&obstacle)) {
      require(
          may_use(site, job.request, shortage->pool) && !taken.fits(job.request, shortage->pool),
          "NotFree is true", job.id);
    } else if (const auto* behind = std::get_if<Behind>(&obstacle)) {
      const Workload& ahead = workloads.at(behind->job);
      require(behind->job != job.id && ahead.waiting > 0, "Behind names a job that waits", job.id);
      require(empty.could_start(ahead.job) || now < foreign_settles_at_,
              "nothing is kept for a job that cannot start", behind->job);
    }
  }

  Scheduler scheduler_;
  std::map<Ticket, Holding> promises_;
  std::map<std::pair<std::string, std::string>, Habit> habits_;

  /// Jobs that have evicted others and not started since. New rules void their claims.
  std::set<std::int64_t> claims_;

  /// Until then, room may be kept for a job that foreign work is in the way of.
  TimePoint foreign_settles_at_;
};

}  // namespace drover::scheduler
