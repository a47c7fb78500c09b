#pragma once

// Where the pods of unlike roles go.

#include "scheduler/cluster.h"

namespace drover::scheduler {

/// A host, and the room there that the run may have.
struct Opening {
  std::size_t host = 0;
  Room room;

  /// For room that has yet to be gathered: what is there so far. Pods then go where least is
  /// missing, and not as the pool's strategy says.
  std::optional<Room> gathered;
};

struct Seat {
  std::size_t role = 0;
  std::size_t host = 0;

  auto operator<=>(const Seat&) const = default;
};

/// By rank.
using Layout = std::vector<Seat>;

/// The order in which to place them.
Few<std::size_t, 4> largest_roles_first(const Request& request);

/// A seat for every pod, or else for fewer. It takes the largest pods first. If that leaves some
/// out it tries every way there is, unless several large roles make those too many.
Layout lay_out(const Cluster& cluster, const Request& request, std::size_t pool,
               std::vector<Opening> openings);

std::vector<Slot> slots_for(const Cluster& cluster, const Request& request, const Layout& layout);

}  // namespace drover::scheduler
