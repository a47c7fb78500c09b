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
  /// With `claims_leaving`, the room of runs that are leaving anyway is planned for like any other.
  /// That spares a long queue from finding the same room again for each of its jobs.
  Preemption(const World& world, const Reservations& reservations, Placer& placer,
             bool claims_leaving)
      : world_(world),
        reservations_(reservations),
        placer_(placer),
        claims_leaving_(claims_leaving) {}

  /// Nothing if it has no right to room, or if those that are leaving anyway free enough and
  /// their room is not claimed.
  std::optional<Plan> plan(const Line& line, const Option& option, const Asker& asker);

  /// About how many holders it has looked at.
  [[nodiscard]] std::int64_t effort() const { return effort_; }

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
  const bool claims_leaving_;
  std::vector<Failure> failures_;
  std::int64_t effort_ = 0;
};

}  // namespace drover::scheduler
