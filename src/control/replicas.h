#pragma once

#include "control/live_workload.h"

namespace drover::control {

/// Decides which replicas an inference workload has, and of which revision. It is a view for one
/// step: all that it knows is in the workload's ServingState.
///
/// The other calls only say what is wanted; `follow` then starts, drains and stops replicas.
class Replicas {
 public:
  /// Nothing if it is no inference workload.
  static std::optional<Replicas> of(LiveWorkload* workload, Step step);

  /// For one that has just been submitted.
  static void begin(LiveWorkload& workload, const ReplicaRules& rules, Step step);

  /// For one that a new server has loaded. Nobody could see a replica answer while none ran, so a
  /// rollout's time begins again.
  static void take_up(LiveWorkload& workload, Step step);

  /// Lets a rollout do without a surge. False if there is none, or it already does.
  static bool roll_in_place(LiveWorkload& workload, Step step);

  void scale(int desired, const std::string& why);
  void note_answering(std::int64_t position, int attempt);
  void retire(std::int64_t position, int attempt);

  /// Puts a new revision in force, or begins to roll it out.
  void revise(WorkloadHeader header, const ReplicaRules& rules, bool keeps_replicas);

  /// The replica for which the rollout must be dropped, or null.
  [[nodiscard]] const Run* failed_newcomer() const;

  /// `obstacle` is why that replica waits, if it does.
  void drop_rollout(const Run& newcomer, const std::string& obstacle);

  void follow();

  /// When `follow` or `failed_newcomer` next has something new.
  [[nodiscard]] std::optional<TimePoint> next_look() const;

 private:
  using Runs = std::vector<Run*>;

  Replicas(LiveWorkload& workload, ServingState& state, Step step)
      : workload_(workload), record_(workload.record_), state_(state), step_(step) {}

  [[nodiscard]] ReplicaSlot& slot_of(const Run& run) const;
  [[nodiscard]] int latest() const;
  [[nodiscard]] Runs wanted() const;
  [[nodiscard]] Runs wanted_of_latest() const;
  [[nodiscard]] bool has_any_going() const;
  [[nodiscard]] bool is_going() const;
  [[nodiscard]] bool needs_answer() const;
  [[nodiscard]] bool is_ready(const Run& run) const;

  void follow_while_stopped();
  void follow_while_going();
  void clear_stale();
  void keep_best(Runs& runs, std::int64_t count, const std::string& why);
  void let_go(Run& run, const std::string& why);
  void stop_unwanted();
  Run& claim_slot(int revision);
  void add(int revision);

  void begin_rollout(const WorkloadHeader& old, int old_host_port);
  void settle_on_latest();
  void tell(std::string reason, std::string message, const Run* run = nullptr);

  LiveWorkload& workload_;
  Workload& record_;
  ServingState& state_;
  Step step_;
};

}  // namespace drover::control
