#pragma once

#include "scheduler/preemption.h"
#include "scheduler/turns.h"

namespace drover::scheduler {

/// Who the line's first run would be in one pool.
Asker asker_for(const World& world, const Line& line, const Option& option);

/// Goes once through what waits, in turn. A run starts if it fits and delays no reservation. If
/// not, it preempts where it has the right, or else is given a reservation while there are any.
class Pass {
 public:
  /// Jobs in `evicted` preempt nothing; the pass adds its victims to them.
  Pass(World& world, Reservations& reservations, std::set<std::int64_t>& evicted, Pace& pace,
       Decisions& decisions);

  /// A run that it starts and then finds in another's way is not started after all. Gives whether
  /// there was any such, which leaves more to do.
  bool run();

 private:
  using Choices = Few<std::pair<const Option*, Asker>, 1>;

  /// How a project has fared in this pass.
  struct Progress {
    bool has_waited = false;
    Few<int, 2> reservations_left;  ///< For each pool.
  };

  /// Nothing if its first run was given room.
  std::optional<Refusal> visit(std::size_t line, bool is_deep);
  std::optional<Plan> find_room(const Line& line, const Option& option, const Asker& asker);
  bool preempt(std::size_t line, const Option& option, const Asker& asker);
  Ticket admit(std::size_t line, const Option& option, const Asker& asker, Plan plan);
  bool conclude();
  [[nodiscard]] bool is_spent() const { return preemption_.effort() > scope_.effort; }
  void reserve(const Line& line, Choices choices);

  World& world_;
  Reservations& reservations_;
  std::set<std::int64_t>& evicted_;
  Pace& pace_;
  const Pace::Scope scope_;
  Decisions& decisions_;
  std::vector<Start> starts_;
  Placer placer_;
  Preemption preemption_;
  std::vector<Progress> progress_;
  Few<int, 2> reservations_left_;  ///< For each pool.
};

}  // namespace drover::scheduler
