#pragma once

#include <map>
#include <set>

#include "model/organization.h"
#include "scheduler/room.h"

namespace drover::scheduler {

/// One pod on a host, and when its time limit ends it.
struct Stay {
  TimePoint end;
  Ticket ticket = 0;
  Slot slot;
};

/// A Node, and what is held there.
struct Host {
  Room free;
  bool is_drained = false;  ///< By Drover, or by an outage.
  bool takes_one_pod = false;
  bool picks_gpus = false;
  bool mixes_roles = false;
  std::vector<Stay> stays;  ///< The first to end is first.
  Room usable;              ///< With no pod: all but what foreign work and processes have.
  Room whole;
  std::int64_t usable_cards = 0;

  /// Until then its foreign work is new, and may well be gone soon.
  TimePoint foreign_settles_at = TimePoint::min();

  /// The most that a reservation may wait for here.
  [[nodiscard]] const Room& reach(TimePoint now) const {
    return now < foreign_settles_at ? whole : usable;
  }

  /// Every pod has some CPU, so one that needs all of a node's CPUs is alone there. Where roles
  /// mix, the cluster's own services have a pod on each node, so it needs only all that they leave.
  [[nodiscard]] Need need_of(const Request& request) const {
    Need need{request.gpus, request.cpus.count, request.memory.count};
    if (request.exclusive) {
      const Room& all = mixes_roles ? usable : whole;
      const std::int64_t cards = mixes_roles ? whole.unnumbered_gpus : usable_cards;
      need = {{std::max(request.gpus.cards, cards), drover::whole(1)},
              std::max(request.cpus.count, all.cpus),
              std::max(request.memory.count, all.memory)};
    }
    if (picks_gpus) {
      need.unnumbered_gpus = need.gpus.is_whole() ? need.gpus.cards : INT64_MAX;
      need.gpus = {};
    }
    return need;
  }

  /// `role` does not matter if the request has none.
  [[nodiscard]] Need need_of(const Request& request, std::size_t role) const {
    return request.roles.empty() ? need_of(request) : need_of(request.of_role(role));
  }
};

/// What a request's amount in a pool depends on.
struct PoolKind {
  std::string name;
  Amount largest_node{};
  Bytes smallest_card;  ///< Of those whose memory is known.

  bool operator==(const PoolKind&) const = default;

  /// What all the pods of one run count for.
  [[nodiscard]] Amount amount_for(const Request& request) const;
};

struct Pool : PoolKind {
  std::vector<std::size_t> hosts;
  Amount capacity{};  ///< Without drained nodes and, unless it is shared, what is foreign.
  Strategies strategies;
  Duration min_run_time{};
  bool is_shared = false;  ///< It never lacks room, and nothing stays on its hosts.
  bool is_of_cluster = false;

  /// Such a pool is there even with no node, and its nodes have nothing to do with other pools'.
  [[nodiscard]] bool is_remote() const { return is_shared || is_of_cluster; }

  /// Whether nothing can be placed or refused, since its engine has yet to tell of its nodes.
  [[nodiscard]] bool is_unknown() const { return is_of_cluster && !is_shared && hosts.empty(); }

  [[nodiscard]] bool packs(const Request& request) const {
    return (request.gpus.cards > 0 ? strategies.gpu : strategies.cpu) == Strategy::pack;
  }
};

/// The pools and their nodes. A host has the number of its node.
class Cluster {
 public:
  /// How nodes are taken: all empty; only those not drained; with foreign work too; as now.
  enum class State : std::uint8_t { whole, undrained, usable, free };

  Cluster() = default;
  Cluster(std::vector<Node> nodes, const std::vector<PoolConfig>& pools,
          const std::vector<Drain>& drains);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<Host>& hosts() const { return hosts_; }
  [[nodiscard]] const std::vector<Pool>& pools() const { return pools_; }
  [[nodiscard]] std::optional<std::size_t> find_pool(std::string_view name) const;

  /// The pools that the request may use, in its order.
  [[nodiscard]] Few<std::size_t, 2> pools_for(const Request& request) const;

  /// How many of the request's pods the pool has room for, up to all of them.
  [[nodiscard]] std::int64_t pods_fitting(const Request& request, std::size_t pool,
                                          State state) const;

  /// Whether the pool has room for the request when it is empty, for all that is known.
  [[nodiscard]] bool may_hold(const Request& request, std::size_t pool) const;

  /// Its part of the whole cluster: of the GPUs if it has any, or else of the CPUs or memory.
  [[nodiscard]] double size_of(const Amount& amount) const;

  [[nodiscard]] Placement placement_of(const Slot& slot, const Request& request) const;

  /// For a run in a shared pool.
  [[nodiscard]] std::vector<Placement> placements_without_nodes(const Request& request,
                                                                std::size_t pool) const;

  /// A pod whose pool has gone counts against the first pool that has its machine, and a GPU that
  /// is held stays held in whichever pool it now is. So a pod has any number of slots. None of that
  /// reaches into or out of a remote pool.
  [[nodiscard]] Few<Slot, 1> slots_of(const Placement& placement) const;

  /// Whether these are its own nodes, but for their health and their foreign work.
  [[nodiscard]] bool has_hardware_of(const std::vector<Node>& nodes) const;

  /// Notes which foreign work is new since `earlier`, which has the same hardware.
  void date_foreign_work(const Cluster& earlier, TimePoint now);

  /// The first `foreign_settles_at` that is after `now`.
  [[nodiscard]] TimePoint next_settling(TimePoint now) const;

  void add(Stay stay);
  void remove(std::size_t host, Ticket ticket);

 private:
  void add_host(const Node& node, bool is_drained);
  [[nodiscard]] bool is_remote(std::string_view pool) const;

  std::vector<Node> nodes_;
  std::vector<Host> hosts_;
  std::vector<Pool> pools_;
  std::multimap<std::string, std::size_t> by_name_;
  Amount total_{};
  std::set<TimePoint> settlings_;
};

}  // namespace drover::scheduler
