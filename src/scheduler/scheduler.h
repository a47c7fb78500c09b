#pragma once

#include "scheduler/obstacle.h"
#include "scheduler/pace.h"

namespace drover::scheduler {

/// Decides what starts and what must make way, by the rules of docs/sharing.md. It does no I/O and
/// reads no clock, and a copy goes on by itself.
class Scheduler {
 public:
  /// The present, for all that follows.
  void set_time(TimePoint now) { world_.set_time(now); }

  // What is allocated stays so. A project, user or queue that is not configured has no limits.
  void configure(const Config& config, const Organization& organization);

  /// A change in nothing but health and foreign work leaves preemptions to take their course.
  void set_nodes(std::vector<Node> nodes);

  /// `count` runs of the job could start now. It replaces the job's earlier demand; zero withdraws
  /// it. Ids must rise with time.
  void set_demand(const Job& job, std::int64_t count);

  /// Starts lower the demands. A run that is evicted is not queued again by itself.
  Decisions decide();

  /// When `decide` may have something to do although nothing else has happened. That may be now.
  [[nodiscard]] std::optional<TimePoint> next_wake() const;

  /// The run has been told to stop, and not by this scheduler: by a user, or before a restart.
  void mark_leaving(Ticket ticket, bool was_preempted = false);
  void mark_checkpoint(Ticket ticket, TimePoint at) { world_.mark_checkpoint(ticket, at); }

  /// Its engine has given the run other room, or started it at another time.
  void reseat(Ticket ticket, std::vector<Placement> pods, TimePoint started);

  /// `length` is how long it ran, if that is not the time since it was placed.
  void release(Ticket ticket, Ending ending, std::optional<Duration> length = {});

  // To go on after a restart: the habits first, then the runs. In a remote pool a pod may name any
  // node or none, and hold more than is free.
  void remember(const Habit& habit) { world_.remember(habit); }
  Ticket occupy(const Job& job, std::vector<Placement> pods, TimePoint started);
  std::vector<Habit> take_changed_habits() { return world_.take_changed_habits(); }

  [[nodiscard]] std::optional<TooLarge> never_fits(const Job& job) const {
    return scheduler::never_fits(world_.cluster(), job.request);
  }

  /// Why a job waits, after `decide`; nothing if it has no demand. See obstacle_of.
  [[nodiscard]] std::optional<Obstacle> explain(std::int64_t job,
                                                std::vector<Ticket>* holders = nullptr) const;

  /// When time limits guarantee room for the job, unless work that comes before it arrives.
  [[nodiscard]] std::optional<TimePoint> reserved_start(std::int64_t job) const;

  /// Until when later work of its priority and project may be put before it; nothing if no longer.
  [[nodiscard]] std::optional<TimePoint> passable_until(std::int64_t job) const;

  /// One for each pool.
  [[nodiscard]] std::vector<Share> shares_of(const std::string& name, bool is_department) const;

  [[nodiscard]] const World& world() const { return world_; }

 private:
  void note_new_rules();
  void close_windows(Decisions& decisions);
  void settle_promises(Decisions& decisions);
  [[nodiscard]] bool is_behind() const;
  [[nodiscard]] TimePoint next_deadline() const;

  World world_;
  Reservations reservations_;  ///< Of the last pass.

  /// Jobs that were evicted since work last arrived or ended by itself. They preempt nothing, so
  /// preemption comes to an end whatever the quotas and weights.
  std::set<std::int64_t> evicted_;
  std::int64_t latest_job_ = 0;

  std::vector<std::int64_t> next_jobs_;  ///< Whose reservations are imminent.
  Pace pace_;
  bool has_changed_ = false;
  bool has_new_windows_ = false;
  TimePoint deadline_ = never;
};

}  // namespace drover::scheduler
