#pragma once

#include <unordered_map>

#include "control/admission.h"
#include "control/live_workload.h"
#include "scheduler/scheduler.h"

namespace drover::control {

/// Why a workload is pending, worked out when asked.
struct Explanation {
  Reason reason = Reason::Resources;
  std::string message;
  std::optional<TimePoint> expected_start;
};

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
  /// `handle` is the engine's, to commit with each start.
  State(store::LiveState stored, std::string handle, TimePoint now);

  /// The present, for all that follows.
  void set_time(TimePoint now) { now_ = now; }
  void set_nodes(std::vector<Node> nodes) { scheduler_.set_nodes(std::move(nodes)); }

  Result<Accepted> submit(Submission submission);
  Result<Accepted> update(std::int64_t id, int base_revision, Submission submission);
  Result<Accepted> stop(Target target, const std::string& by);
  Result<Accepted> resume(Target target);
  Result<Accepted> restart(Target target);
  Result<Accepted> remove(std::int64_t id, const std::string& by);

  /// Deletes it if it completed or failed before `cutoff`, and has not been resumed since.
  void expire(std::int64_t id, TimePoint cutoff);
  void finish_deletion(std::int64_t id, const std::string& problem);
  void observe(const engines::Observation& seen);
  void add_receipt(store::Receipt receipt, Target target);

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
  [[nodiscard]] Overview overview() const;

 private:
  Step step() { return {now_, journal_}; }
  LiveWorkload* find(std::int64_t id);
  Result<LiveWorkload*> changeable(std::int64_t id);
  void mark(std::int64_t id);
  Result<std::vector<std::string>> check_fit(const Submission& submission) const;
  void wait_for_namesakes(LiveWorkload& workload);
  Accepted enqueue(LiveWorkload& workload, bool was_active, Accepted accepted);

  void settle();
  void review_waits(LiveWorkload& workload, std::optional<std::int64_t> changed);
  void update_queue(const LiveWorkload& workload);
  [[nodiscard]] std::optional<Explanation> explain_gate(const LiveWorkload& workload) const;

  std::unordered_map<std::int64_t, LiveWorkload> workloads_;
  scheduler::Scheduler scheduler_;
  std::int64_t next_id_;
  std::string handle_;
  TimePoint now_;
  Journal journal_;

  std::set<std::int64_t> unsettled_;  ///< Changed, and not yet followed up.
  std::set<std::int64_t> unflushed_;  ///< Changed, and not yet in the journal.
  std::map<std::int64_t, std::set<std::int64_t>> dependents_;
  std::set<std::pair<TimePoint, std::int64_t>> wakes_;
  std::map<std::int64_t, int> pins_;
};

scheduler::Request request_of(const WorkloadHeader& header);

}  // namespace drover::control
