#pragma once

#include "scheduler/backlog.h"

namespace drover::scheduler {

/// A run that holds resources.
struct Holder {
  enum class Stage : std::uint8_t {
    promised,  ///< Its room is kept for it while those in `awaited` leave.
    running,
    leaving,  ///< It has been told to stop.
  };

  /// What `evicted_for` is when a restart has made it unknown.
  static constexpr std::int64_t whoever_claims = -1;

  std::int64_t job = 0;
  Traits traits;
  Licenses licenses;
  std::vector<Placement> pods;
  bool is_exclusive = false;
  Stage stage = Stage::running;
  TimePoint started;
  TimePoint saved;                  ///< Its work up to here survives a preemption.
  TimePoint patience_ends = never;  ///< Unless it is running: when its stage is taken as stuck.
  std::vector<Ticket> awaited;
  bool is_overdue_and_large = false;  ///< Larger than its project's share; see `longest_stall`.
  bool is_tentative = false;          ///< This pass has started it, and may still take that back.
  std::optional<std::int64_t> evicted_for;  ///< A job; 0 at the end of its window.
  TimePoint unmetered_since;

  // Worked out from the above and the cluster:
  std::optional<std::size_t> pool;
  Few<std::size_t, 1> hosts;
  Amount amount{};
  double size = 0;
  Charges charges;
  TimePoint end = never;
};

}  // namespace drover::scheduler
