#pragma once

#include <unordered_map>

#include "control/admission.h"
#include "control/allocations.h"
#include "control/credit_watch.h"
#include "control/inquiry.h"
#include "control/live_workload.h"
#include "control/quote.h"

namespace drover::control {

/// The workload that a request acted on, and anything that its sender should know.
struct Accepted {
  Target target;
  std::vector<std::string> warnings;
};

struct Overview {
  std::vector<PoolReport> pools;
  std::int64_t pending = 0;
  std::int64_t running = 0;
};

/// All live workloads and the queue. It does no I/O: each call changes memory and adds to a
/// journal, whose changes must be committed before its actions are taken or anyone is answered.
///
/// A command needs its workload in memory, and those that the workload depends on. For any that has
/// ended, `pin` it, load it from the store once the journal so far is committed, and `take_in` it.
class State {
 public:
  /// What a pool's engine wants committed with each start.
  using HandleOf = std::function<std::string(const std::string& pool)>;

  State(store::LiveState stored, HandleOf handle_of, TimePoint now);

  /// The present, for all that follows.
  void set_time(TimePoint now);
  void set_nodes(std::vector<Node> nodes);
  void configure(std::shared_ptr<const Config> config);

  /// Applies `edit` to a copy of the organization, which is kept if that succeeds. What was in
  /// a sub-wallet that has gone, or whose member has, returns to its project in the name of `by`.
  Result<Accepted> reorganize(const std::function<Result<>(Organization&)>& edit,
                              const std::string& by = {});

  /// Any entry but a charge. What is accepted has the entry's id in place of a workload's.
  Result<Accepted> post(LedgerEntry entry);

  Result<Accepted> submit(Submission submission);
  Result<Accepted> update(std::int64_t id, int base_revision, Submission submission);

  /// An update that asks for nothing new, and so is not judged again.
  Result<Accepted> amend(std::int64_t id, int base_revision, store::StoredSpec spec);
  Result<Accepted> stop(Target target, const std::string& by);
  Result<Accepted> resume(Target target);
  Result<Accepted> resume_failed(Target target);
  Result<Accepted> restart(Target target);

  /// `hold` is for pending runs, and `release` for held ones. `restart_held` leaves all held.
  Result<Accepted> hold(Target target, const std::string& by);
  Result<Accepted> release(Target target);
  Result<Accepted> restart_held(Target target, const std::string& by);
  Result<Accepted> stop_waiting(Target target, const std::string& by);

  /// Records that a signal is sent, and gives the keys of the pods to send it to.
  Result<std::vector<std::string>> note_signal(Target target, const std::string& message);

  /// Wants so many replicas, within the workload's bounds. `why` is a phrase for the event. These
  /// three do nothing for a workload or an attempt that has ended.
  void scale(std::int64_t id, int desired, const std::string& why);

  /// The replica takes connections on its port.
  void note_answering(Target replica, int attempt);

  /// A replica that is leaving has no request left, so it may be stopped.
  void retire(Target replica, int attempt);

  /// These too do nothing for one that has ended.
  void count_idle_gpus(std::int64_t id, std::optional<int> count);
  void warn_of_idle_gpus(Target run, int attempt, const std::string& message);
  void note_busy_gpus(Target run, int attempt);  ///< After a warning.
  void end_for_idle_gpus(Target run, int attempt, IdleAction action, const std::string& message);

  Result<Accepted> remove(std::int64_t id, const std::string& by);

  /// Deletes it if it completed or failed before `cutoff`, and has not been resumed since.
  void expire(std::int64_t id, TimePoint cutoff);
  void finish_deletion(std::int64_t id, const std::string& problem);
  void observe(const engines::Observation& seen);

  /// Makes a workload of a job that its engine has found. `user` is its owner's name here.
  void adopt(const engines::FoundJob& job, const std::string& user, std::string uuid);
  void add_receipt(store::Receipt receipt, Target target);
  void add_to_profile(store::ProfileChange change);

  /// Follows up all that the calls since the last one changed, starts what fits if `may_start`, and
  /// gives the journal. Workloads that have ended leave memory.
  Journal advance(bool may_start = true);

  /// When `advance` next has something to do of itself.
  [[nodiscard]] std::optional<TimePoint> next_wake() const;

  [[nodiscard]] bool has(std::int64_t id) const { return workloads_.contains(id); }
  void pin(std::int64_t id) { ++pins_[id]; }
  void take_in(store::LoadedWorkload loaded);
  void unpin(std::int64_t id);

  [[nodiscard]] std::int64_t next_id() const { return next_id_; }
  [[nodiscard]] std::vector<engines::KnownPod> pods() const;
  [[nodiscard]] std::map<std::int64_t, Explanation> explain(
      const std::vector<std::int64_t>& ids) const;

  /// With `is_shown`, it counts and names only those workloads. What is allocated stays whole.
  [[nodiscard]] Overview overview(
      const std::function<bool(const WorkloadHeader&)>& is_shown = {}) const;
  [[nodiscard]] const auto& organization() const { return organization_; }
  [[nodiscard]] std::vector<Share> shares_of_project(const std::string& name) const;
  [[nodiscard]] std::vector<Share> shares_of_department(const std::string& name) const;
  [[nodiscard]] Licenses licenses_in_use() const;
  [[nodiscard]] Quote quote(const WorkloadHeader& header) const;
  [[nodiscard]] const billing::Accountant& accountant() const { return accountant_; }
  [[nodiscard]] TimePoint time() const { return now_; }

  /// Refuses what can never fit, and warns of each limit that will not be enforced.
  [[nodiscard]] Result<std::vector<std::string>> check_fit(const Submission& submission) const;

  /// Nothing unless the workload has a pending run.
  [[nodiscard]] std::optional<Inquiry> inquire(std::int64_t id) const;

  /// As if it were submitted, and with the same refusals. Its `waits` must all be unmet.
  [[nodiscard]] Result<Inquiry> inquire(const Submission& submission) const;

  [[nodiscard]] const scheduler::Scheduler& scheduler() const { return scheduler_; }
  [[nodiscard]] const Allocations& allocations() const { return allocations_; }
  [[nodiscard]] const auto& live_workloads() const { return workloads_; }

  /// Rises whenever the scheduler may have changed.
  [[nodiscard]] std::int64_t version() const { return version_; }

 private:
  Step step() { return {now_, journal_}; }
  LiveWorkload* find(std::int64_t id);
  Result<LiveWorkload*> changeable(std::int64_t id);
  void mark(std::int64_t id);
  LiveWorkload& add(std::int64_t id, LiveWorkload workload);
  void forget(std::int64_t id);
  [[nodiscard]] Result<> check_may_queue(const WorkloadHeader& header) const;
  [[nodiscard]] std::vector<const LiveWorkload*> active_beside(const WorkloadHeader& header) const;
  [[nodiscard]] QueueCounts queue_counts_beside(const WorkloadHeader& header) const;
  [[nodiscard]] std::vector<Wait> namesakes_of(const WorkloadHeader& header) const;
  Result<> replace_waits(LiveWorkload& workload, Submission& submission);
  Accepted enqueue(LiveWorkload& workload, bool was_active, Accepted accepted);

  [[nodiscard]] std::optional<std::string> lack_of_credit(const WorkloadHeader& header) const;
  bool keep_to_credit(const Workload& workload, scheduler::Job& job);
  void meter(const Workload& workload, const Run& run);
  void charge(const Workload& workload, std::int64_t position,
              const std::optional<billing::Spell>& spell);
  void review_credit();
  void review_blocks();
  void withdraw_unfunded(LiveWorkload& workload);
  void close_sub_wallets(Organization& edited, const std::string& by);

  [[nodiscard]] Money rate_for(const Workload& workload, const std::string& queue,
                               const std::vector<Placement>& pods) const;
  void occupy(const Workload& workload, const Run& run);
  void reseat(LiveWorkload& workload, std::int64_t position, const engines::Observation& seen);

  void follow_replicas(LiveWorkload& workload);
  void update_replicas(LiveWorkload& workload, Submission& submission,
                       std::vector<std::string>& warnings);

  Result<Accepted> update_sweep(LiveWorkload& workload, Submission submission,
                                std::vector<std::string> warnings);

  /// Notes when a policy's patience with a cluster's queue ends.
  void follow_policy(const LiveWorkload& workload);

  /// Takes back the runs whose patience has ended, and which another pool would start.
  void leave_slow_pools();

  void settle();
  void add_pod_security();
  void carry_out(scheduler::Decisions decisions);
  void note_stopping(const LiveWorkload& workload);
  void review_waits(LiveWorkload& workload, std::optional<std::int64_t> changed);
  void update_queue(const LiveWorkload& workload);
  [[nodiscard]] std::optional<Explanation> explain_gate(const LiveWorkload& workload) const;

  std::unordered_map<std::int64_t, LiveWorkload> workloads_;
  std::map<std::string, std::set<std::int64_t>> by_owner_;
  std::shared_ptr<const Config> config_ = std::make_shared<const Config>();
  std::shared_ptr<const Organization> organization_;
  scheduler::Scheduler scheduler_;
  Allocations allocations_;
  billing::Accountant accountant_;
  CreditWatch credit_watch_;
  std::int64_t version_ = 0;
  std::int64_t next_id_;
  HandleOf handle_of_;
  std::optional<std::set<std::string>> blocked_accounts_;  ///< As the engine was last told.
  std::set<std::string> external_ids_;  ///< The engine's, of those that are live.
  TimePoint now_;
  Journal journal_;

  std::set<std::int64_t> unsettled_;  ///< Changed, and not yet followed up.
  std::set<std::int64_t> unflushed_;  ///< Changed, and not yet in the journal.
  std::map<std::int64_t, std::set<std::int64_t>> dependents_;
  std::set<std::pair<TimePoint, std::int64_t>> wakes_;
  std::map<std::int64_t, int> pins_;
  std::set<std::int64_t> on_patience_;           ///< Those that may have runs_on_patience.
  TimePoint next_pool_look_ = TimePoint::max();  ///< When `leave_slow_pools` is due.
  TimePoint last_pool_look_;
};

}  // namespace drover::control
