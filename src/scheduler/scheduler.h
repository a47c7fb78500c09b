#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <variant>

#include "model/node.h"
#include "model/spec.h"
#include "scheduler/node_use.h"

namespace drover::scheduler {

/// What each of a workload's pods needs, and where it may go.
struct Request {
  Resources resources;
  bool exclusive = false;
  std::vector<std::string> pools;  ///< In order of preference; empty for any.

  auto operator<=>(const Request&) const = default;
};

/// A workload's runs that could start now if there were room.
struct Demand {
  std::int64_t workload = 0;  ///< Ids rise with time, so they also give the age.
  Priority priority = Priority::medium;
  Request request;
  std::int64_t count = 1;
};

struct Start {
  std::int64_t workload = 0;
  Placement placement;
};

/// No node is large enough, even when empty.
struct TooLarge {
  Resources largest;  ///< The most of each resource on any one node that it may use.
  bool has_nodes = false;
};

/// It is next in line, but too little is free.
struct NotFree {
  Resources free;  ///< On the node that it prefers.
  int foreign_gpus = 0;
  bool has_most_pods = false;
};

/// What is free is kept for a workload that comes first.
struct Behind {
  std::int64_t workload = 0;
};

using Obstacle = std::variant<TooLarge, NotFree, Behind>;

/// Starts work by priority, then age. It does no I/O and reads no clock.
///
/// Work that must wait keeps back what is free of its own request, so later work can use the rest
/// but never starve it. Waiting work is grouped by request, so a pass costs the number of different
/// requests, not the length of the queue.
class Scheduler {
 public:
  /// What is allocated stays so. A pod whose pool has gone counts against the first pool that has
  /// its machine, and a GPU that is held stays held in whichever pool it now is.
  void set_nodes(std::vector<Node> nodes);
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

  /// Replaces the workload's demand. A count of zero withdraws it.
  void set_demand(const Demand& demand);

  /// Records a pod that was placed before a restart.
  void occupy(std::int64_t workload, const Placement& placement);
  void release(const Placement& placement);

  /// Places all that can start, and lowers the demands by as much.
  std::vector<Start> decide();

  [[nodiscard]] std::optional<TooLarge> never_fits(const Request& request) const;

  /// Why each of these waits, after `decide`. Those with no demand are left out.
  [[nodiscard]] std::map<std::int64_t, Obstacle> explain(
      const std::vector<std::int64_t>& workloads) const;

  /// Of one of `nodes()`.
  [[nodiscard]] const NodeUse& use_of(const Node& node) const;

 private:
  /// Sorts the highest priority first, then the oldest.
  using Rank = std::pair<int, std::int64_t>;
  using Lines = std::map<Request, std::set<Rank>>;
  struct Waiting {
    Lines::iterator line;
    Rank rank;
    std::int64_t count;
  };

  /// What one pass has kept back on a node, and for whom first.
  struct KeptBack {
    Resources resources;
    std::int64_t workload = 0;
  };
  using Pass = std::vector<KeptBack>;

  [[nodiscard]] std::vector<std::size_t> nodes_for(const Request& request) const;
  [[nodiscard]] std::map<Rank, const Request*> heads() const;
  [[nodiscard]] std::optional<Placement> place(const Request& request, const Pass& pass) const;
  void keep_back(const Request& request, std::int64_t workload, Pass& pass) const;
  [[nodiscard]] Obstacle obstacle(const Request& request, const Pass& pass) const;
  void count(const Placement& placement, std::optional<std::int64_t> holder);
  void withdraw(std::int64_t workload);

  std::vector<Node> nodes_;
  std::vector<NodeUse> uses_;  ///< Of each of `nodes_`.
  std::multimap<Placement, std::int64_t> held_;
  Lines lines_;
  std::unordered_map<std::int64_t, Waiting> waiting_;
  bool has_changed_ = false;
};

}  // namespace drover::scheduler
