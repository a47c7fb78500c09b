#pragma once

#include "scheduler/placer.h"

namespace drover::scheduler {

/// Room for one run, once some holders have left.
struct Plan {
  std::vector<Slot> slots;
  std::vector<Ticket> awaited;  ///< Those that are not leaving yet must be evicted.
};

/// Finds whom to evict for a run that lacks room. It lasts for one pass.
///
/// A run within its project's fair share takes from projects that are above theirs, and a run
/// within its quota also from projects that are above theirs. After those, any run takes from its
/// own project's lower priorities. Among equals it picks those that lose least work, and none that
/// it could do without.
class Preemption {
 public:
  Preemption(const World& world, const Reservations& reservations, Placer& placer)
      : world_(world), reservations_(reservations), placer_(placer) {}

  /// Nothing if it has no right to room, or if those that are leaving anyway free enough.
  std::optional<Plan> plan(const Line& line, const Option& option, const Asker& asker);

  /// Whether it has done as much as one pass may.
  [[nodiscard]] bool is_spent() const;

 private:
  /// A search among other projects alone that found nothing.
  struct Failure {
    Request request;
    std::size_t pool = 0;
    Right right = Right::fair;
  };

  [[nodiscard]] bool has_lower_priority(const Line& line, std::size_t pool) const;

  const World& world_;
  const Reservations& reservations_;
  Placer& placer_;
  std::vector<Failure> failures_;
  std::int64_t effort_ = 0;
};

}  // namespace drover::scheduler
