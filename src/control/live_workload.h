#pragma once

#include <map>
#include <set>

#include "billing/spell.h"
#include "control/journal.h"
#include "store/queries.h"

namespace drover::control {

/// What one step of the control loop works with.
struct Step {
  TimePoint now;
  Journal& journal;
};

/// What an observation means for the scheduler and the ledger.
struct PodNews {
  bool has_ended = false;
  bool keeps_room = false;               ///< It has ended, but its engine will start it again.
  std::optional<billing::Spell> spell;   ///< If it has ended, and is to be charged.
  std::optional<Duration> whole_length;  ///< If it ran to an end of its own.
  std::optional<TimePoint> checkpoint_at;
};

/// What a look at the workloads that one waits for has found.
struct WaitReview {
  std::vector<Wait> waits;                 ///< Those that are left.
  std::vector<std::int64_t> met_runs;      ///< The positions for which one of them is newly met,
  std::map<std::int64_t, Wait> lost_runs;  ///< and those whose corresponding run has failed.
};

/// "n[1-2]": the nodes that the pods are on.
std::string nodes_of(const std::vector<PodRecord>& pods);

/// How long a run waits after that many failures in a row.
Duration back_off_after(int failures);

/// Whether its engine has been asked to give it back, unless it has started. Its reason says what
/// is to follow.
bool is_being_withdrawn(const Run& run);

/// A workload in memory with those of its runs that matter now, and the rules of their life cycle.
/// It knows nothing of other workloads or of nodes.
///
/// Changes to runs come first; `sum_up` then gives the workload its own phase.
class LiveWorkload {
 public:
  /// One that is already in the store.
  explicit LiveWorkload(store::LoadedWorkload loaded);

  /// A new one, with its first events.
  LiveWorkload(const WorkloadHeader& header, std::vector<Wait> waits, Step step);

  [[nodiscard]] const Workload& record() const { return record_; }
  [[nodiscard]] const std::map<std::int64_t, Run>& runs() const { return runs_; }

  /// The positions of the runs that have changed since the last `flush`.
  [[nodiscard]] const std::set<std::int64_t>& changed_runs() const { return changed_runs_; }

  /// Takes in runs from the store. Those already here are newer, and stay.
  void add_runs(const std::vector<Run>& runs);

  /// Whether any run is pending or has a pod, or a request could start one.
  [[nodiscard]] bool is_active() const;

  /// The header that the next run in line is to be placed by. In a rollout it may be the old one.
  [[nodiscard]] const WorkloadHeader& header_in_line() const;

  /// How many runs could start now, if there were room.
  [[nodiscard]] std::int64_t demand(TimePoint now) const;

  /// Whether dependencies keep all of its pending runs from starting.
  [[nodiscard]] bool is_held_back() const;

  /// When its begin time comes, or a back-off or a dependency's delay ends; call `wake` then.
  [[nodiscard]] std::optional<TimePoint> next_wake(TimePoint now) const;
  void wake(TimePoint now);

  /// Gives the next run in line its pods, and returns that run's position.
  std::int64_t place(std::vector<Placement> room, const std::string& handle, Money rate, Step step);

  /// The same for a job that its engine already has.
  void attach(const engines::FoundJob& job, const std::string& handle, Money rate, Step step);

  /// Takes the room that its engine has really given a run.
  void reseat(std::int64_t position, std::vector<Placement> room, Money rate,
              std::optional<TimePoint> since);

  /// The run that an observation is about, unless that is out of date.
  [[nodiscard]] const Run* subject_of(std::int64_t position,
                                      const engines::Observation& seen) const;

  [[nodiscard]] engines::KnownPod known_pod(const Run& run) const;

  /// Takes back the runs that wait in their engine and have a price, to wait here. Says whether
  /// there were any.
  bool withdraw_for_credit(const std::string& message, Step step);

  /// The first run that waits in its engine's queue, or null.
  [[nodiscard]] const Run* first_handed_over() const;

  /// Stops a run that has a pod, and queues it again. The reason is Preempted or WindowEnded.
  void evict(std::int64_t position, Reason reason, const std::string& message, Step step);

  void set_idle_gpus(std::optional<int> count);

  /// Stops a run that has a pod. With a `pause` it is queued again, and waits for that long.
  void end_for_idle_gpus(std::int64_t position, std::optional<Duration> pause,
                         const std::string& message, Step step);

  /// An event for one run.
  void remark(std::int64_t position, Event event, Step step);

  /// Applies what the engine saw of a run that `subject_of` gives.
  PodNews observe(std::int64_t position, const engines::Observation& seen, Step step);

  // These act on the run at `position`, or on all. Runs that have ended must have been loaded.
  void stop(std::optional<std::int64_t> position, Reason reason, const std::string& message,
            Step step);
  Result<> resume(std::optional<std::int64_t> position, Step step);
  Result<> resume_failed(std::optional<std::int64_t> position, Step step);
  void restart(std::optional<std::int64_t> position, Step step);

  /// Stops the runs that are pending, and with the reason Cancelled the held ones too.
  void stop_waiting(std::optional<std::int64_t> position, Reason reason, const std::string& message,
                    Step step);
  void release(std::optional<std::int64_t> position, Step step);
  void restart_held(std::optional<std::int64_t> position, const std::string& message, Step step);
  std::vector<std::string> note_signal(std::optional<std::int64_t> position,
                                       const std::string& message, Step step);

  /// Stops what may have run further than the store knows, unless its engine still has it.
  void distrust(Step step);

  /// An event for the workload as a whole.
  void warn(std::string reason, std::string message, Step step);

  void revise(WorkloadHeader header, std::string_view in_force, Step step);
  void set_waits(std::vector<Wait> waits);

  /// Lets go the runs that need wait no longer, and stops those that wait in vain. Says whether
  /// anything changed.
  bool follow(WaitReview review, Step step);

  /// Follows a `revise` of a sweep: takes in the runs that were added, and applies its new rules.
  /// For a new result in the stop rule, the completed runs must have been loaded.
  void revise_sweep(const SweepRules& before, Step step);

  /// Spares a sweep's remaining runs if its stop rule is met and none is still going.
  void follow_sweep(Step step);

  /// Under a policy with several pools, the runs that wait in a cluster's queue, each with when it
  /// may leave for another pool. The earliest come first.
  [[nodiscard]] std::vector<std::pair<TimePoint, const Run*>> runs_on_patience() const;

  /// Takes back such a run, unless it has started, since pool `next` has room for it.
  void leave_for(std::int64_t position, const std::string& next, Step step);

  void begin_deletion(const std::string& message, Step step);
  void finish_deletion(const std::string& problem, Step step);

  void sum_up(Step step);

  /// Adds what has changed to the journal. Unless `keep_runs`, an array's ended runs leave memory.
  void flush(Journal& journal, bool keep_runs);

 private:
  friend class Replicas;

  static constexpr const char* restored_message =
      "The database is older than what may have happened to it; resume it if it still has to run";

  Run& touch(std::int64_t position);
  std::vector<Run*> runs_at(std::optional<std::int64_t> position);
  void move(Run& run, Phase phase, std::optional<Reason> reason, std::string message, TimePoint at,
            Journal& journal);
  void set_untouched(std::optional<Reason> stopped);
  void index(const Run& run);
  void count_setback(const Run& run, int change);
  void begin_attempt(Run& run, Journal& journal);
  void reopen_array();
  [[nodiscard]] int retries_after(std::optional<Reason> reason) const;
  void retry(Run& run, Step step);
  void requeue(Run& run, TimePoint at, Step step);
  void run_again(Run& run, Step step);
  void stop_run(Run& run, Reason reason, const std::string& message, Step step);
  void ask_to_stop(Run& run, Reason reason, const std::string& message, Step step);
  [[nodiscard]] StartPod start_action(const Run& run) const;

  void seat(Run& run, std::vector<Placement> room, const std::string& handle, Money rate,
            TimePoint now);
  void hand_over(Run& run, std::string message, Step step);
  void withdraw(Run& run, Reason reason, const std::string& message, Step step);
  void on_accepted(Run& run, const engines::Observation& seen, Step step);
  void on_queued(Run& run, const engines::Observation& seen, Step step);
  void on_requeued(Run& run, const engines::Observation& seen, Step step);
  void on_started(Run& run, const engines::Observation& seen, Step step);
  void on_exited(Run& run, const engines::Observation& seen, Step step);
  billing::Spell charge(Run& run, TimePoint end);
  void on_preparing(Run& run, const engines::Observation& seen, Step step);
  void on_debugging(Run& run, const engines::Observation& seen, Step step);
  void on_idleness(Run& run, const engines::Observation& seen, Step step);
  void on_trouble(Run& run, const engines::Observation& seen, Step step);
  [[nodiscard]] std::string describe_exit(const Run& run, const engines::Observation& seen) const;

  [[nodiscard]] bool should_revive(const Run& run) const;
  void revive(Run& run, Step step);
  [[nodiscard]] const WorkloadHeader& header_of(std::int64_t position) const;
  [[nodiscard]] std::vector<std::int64_t> replicas_in_line() const;
  void sum_up_replicas(Step step);

  void note_exit(const Run& run, const engines::Observation& seen, Step step);
  void count_results(const Run& run, bool counts);
  void judge_precision();
  void keep_to_failure_limit(Step step);
  [[nodiscard]] std::int64_t runs_held_for_precision() const;

  [[nodiscard]] bool has_next_pool() const;
  [[nodiscard]] bool outlasts_pool() const { return has_next_pool() && !record_.runs_once; }
  void note_policy(Step step);
  void note_choice_of_pool(const Run& run, Step step);

  /// Under a policy, puts the pool of a run that still has its pods last, with an event.
  void pass_over_pool(const Run& run, const std::string& why, Step step);
  void forget_passed_pools();

  void sum_up_array(Step step);
  void enter_as_whole(Phase phase, std::optional<Reason> reason, std::string message, Step step);
  void note(const Run* run, Event event, Journal& journal);
  void note_phase(const Run* run, const Status& status, Journal& journal);

  Workload record_;
  std::map<std::int64_t, Run> runs_;
  std::set<std::int64_t> ready_;                              ///< Pending, with no back-off left.
  std::set<std::pair<TimePoint, std::int64_t>> backing_off_;  ///< Until when, and which.
  std::set<std::int64_t> setting_up_;   ///< Those whose set-up has had its event.
  std::set<std::int64_t> handed_over_;  ///< Pending, with their engine.
  std::set<std::int64_t> changed_runs_;
  bool has_new_header_ = false;
  bool has_changed_ = false;
  bool is_clearing_ = false;
  bool has_spare_runs_ = false;  ///< Ended ones, loaded only to be read.
  std::string stop_message_;     ///< Of the latest stop, for an array's own status.
};

}  // namespace drover::control
