#pragma once

#include <variant>

#include "scheduler/reservations.h"

namespace drover::scheduler {

/// Its pools could not hold it even when empty.
struct TooLarge {
  Resources largest;  ///< The most of each resource on any one node that it may use.
  Bytes largest_card;
  bool has_nodes = false;

  /// If each pod needs a node of its own: the most that are large enough in any one pool.
  std::optional<std::int64_t> nodes_fitting;
};

/// Its queue is outside its opening hours.
struct Closed {
  std::optional<TimePoint> opens_at;
};

/// It would fit, but for nodes that are drained or have an outage.
struct Drained {
  std::int64_t outages = 0;
  std::string node;  ///< The first with an outage.
  std::string outage;
};

/// It may fit a pool whose engine has not told of its nodes.
struct NodesUnknown {
  std::string pool;
};

/// A quota, a limit or a licence has too little left.
struct Capped {
  CapName name;
  std::int64_t asked = 0;
  std::int64_t used = 0;
  std::int64_t capacity = 0;
};

/// Too little is free.
struct NotFree {
  std::string pool;
  Resources free;  ///< On the node that comes nearest.
  std::int64_t whole_gpus_free = 0;
  std::int64_t cards_with_room = 0;
  Milli largest_share_free;  ///< Of any one card there.
  Bytes most_gpu_memory_free;
  std::int64_t foreign_gpus = 0;
  bool has_most_pods = false;
  std::int64_t pods_fitting = 0;

  /// Its project is within its rights, but a minimum run time protects some preemptible work.
  std::optional<TimePoint> protected_until;

  Resources foreign;  ///< The nearest node's.
  bool takes_one_pod = false;
  bool is_of_cluster = false;
};

/// Another job comes first. What is free may be kept for it.
struct Behind {
  std::int64_t job = 0;
  std::optional<TimePoint> kept_from;  ///< A run that would end by then may go ahead.
};

/// It starts when these runs have left.
struct MakingRoom {
  std::int64_t runs = 0;
};

using Obstacle =
    std::variant<TooLarge, Closed, Drained, NodesUnknown, Capped, NotFree, Behind, MakingRoom>;

std::optional<TooLarge> never_fits(const Cluster& cluster, const Request& request);

/// Why a job waits, given the reservations of the last pass, and who holds what it waits for.
/// Without `holders` it costs no more than a look at each node.
Obstacle obstacle_of(const World& world, const Reservations& reservations, std::int64_t job,
                     std::vector<Ticket>* holders = nullptr);

}  // namespace drover::scheduler
