#pragma once

// The property tests' own account of who holds what. It shares no arithmetic with the scheduler.

#include <cmath>

#include "scheduler/caps.h"
#include "scheduler/random_site.h"

namespace drover::scheduler {

/// What one run holds.
struct Holding {
  Job job;
  std::vector<Placement> pods;

  [[nodiscard]] const std::string& pool() const { return pods[0].pool; }
  [[nodiscard]] Amount amount() const {
    Amount sum{};
    for (const Placement& pod : pods) add_to(sum, to_amount(pod.resources));
    return sum;
  }
};

/// A quota, a limit, a user's cap or a licence.
struct Bound {
  CapName name;
  std::int64_t capacity = 0;
};

inline std::optional<std::int64_t> bound_on(const Amounts& amounts, std::size_t resource) {
  if (resource == of_gpus && amounts.gpus) return amounts.gpus->count;
  if (resource == of_cpus && amounts.cpus) return amounts.cpus->count;
  if (resource == of_memory && amounts.memory) return amounts.memory->count;
  return std::nullopt;
}

inline const QueueConfig& queue_of(const Site& site, const Job& job) {
  return *std::ranges::find(site.config.queues, job.queue, &QueueConfig::name);
}

/// For windows of whole hours in UTC.
inline bool is_open(const QueueConfig& queue, TimePoint time) {
  if (!queue.window) return true;
  const int opens = std::stoi(*queue.window);
  const int closes = std::stoi(queue.window->substr(6));
  const auto hour = time.time_since_epoch() / 1h % 24;
  return (hour - opens + 24) % 24 < (closes - opens + 24) % 24;
}

inline const PoolConfig& pool_of(const Site& site, const std::string& name) {
  return *std::ranges::find(site.config.pools, name, &PoolConfig::name);
}

inline bool may_use(const Site& site, const Request& request, const std::string& pool) {
  if (request.pools.empty()) return pool_of(site, pool).work_dir.empty();
  return std::ranges::count(request.pools, pool) > 0;
}

/// A site with some holdings on it. All of them must outlive it.
class Books {
 public:
  /// The nodes and cards that count: all, all on nodes that take work, or of those only what
  /// no foreign process or work has.
  enum class Reach : std::uint8_t { all, undrained, usable };

  explicit Books(const Site& site) : site_(site) {}

  void add(const Holding& holding) {
    holdings_.push_back(&holding);
    for (const Placement& pod : holding.pods) {
      if (pod.node.empty()) continue;
      NodeUse& use = uses_[pod.node];
      use.resources += pod.resources;
      ++use.pods;
      use.has_exclusive = use.has_exclusive || holding.job.request.exclusive;
      for (const Gpu& gpu : node_of(pod).gpus) {
        if (std::ranges::count(pod.gpus, gpu.index) == 0) continue;
        use.cards[gpu.index] +=
            holding.job.request.exclusive ? 1 : part_of(gpu, holding.job.request.gpus);
      }
    }
  }

  [[nodiscard]] const Node& node_of(const Placement& pod) const {
    return *std::ranges::find(site_.nodes, pod.node, &Node::name);
  }

  /// Whether the pod's node, or a card of the pod, has given out more than it has.
  [[nodiscard]] bool is_overfull(const Placement& pod) const {
    const Node& node = node_of(pod);
    const NodeUse& use = uses_.at(pod.node);
    Resources held = use.resources;
    held += node.foreign;
    return held.cpus > node.cpus || (pod.resources.memory > Bytes{} && held.memory > node.memory) ||
           (node.picks_gpus && pod.resources.gpus > Milli{} && held.gpus > node.capacity().gpus) ||
           use.pods > node.most_pods || (use.has_exclusive && use.pods > 1) ||
           std::ranges::any_of(pod.gpus, [&](int card) { return use.cards.at(card) > 1 + slack; });
  }

  [[nodiscard]] std::int64_t pods_on(const std::string& node) const { return uses_.at(node).pods; }

  [[nodiscard]] bool takes_work(const Node& node) const {
    return node.outage.empty() && site_.organization.drain_of(node.name) == nullptr;
  }

  /// Whether there is any way to place all the pods there.
  [[nodiscard]] bool fits(const Request& request, const std::string& pool,
                          Reach reach = Reach::usable) const {
    if (pool_of(site_, pool).is_shared()) return true;
    if (!request.roles.empty()) return Books(*this).seats(pods_of(request), 0, pool, reach);
    std::int64_t pods = 0;
    for (const Node& node : site_.nodes) {
      if (node.pool != pool) continue;
      if (reach != Reach::all && !takes_work(node)) continue;
      std::int64_t here = request.exclusive || node.takes_one_pod ? 1 : request.pods;
      while (here > 0 && !fits_on(node, request, here, reach)) --here;
      pods += here;
    }
    return pods >= request.pods;
  }

  [[nodiscard]] bool fits_anywhere(const Request& request, Reach reach) const {
    return std::ranges::any_of(site_.config.pools, [&](const PoolConfig& pool) {
      return may_use(site_, request, pool.name) && fits(request, pool.name, reach);
    });
  }

  /// Opening hours apart.
  [[nodiscard]] bool could_start(const Job& job, const std::string& pool) const {
    if (!may_use(site_, job.request, pool) || !fits(job.request, pool)) return false;
    const Amount amount = most_counted(job.request, pool);
    return std::ranges::all_of(bounds_on(job, pool), [&](const Bound& bound) {
      const std::int64_t asked = charge(bound.name, job, pool, amount);
      return asked == 0 || used(bound.name) + asked <= bound.capacity;
    });
  }

  [[nodiscard]] bool could_start(const Job& job) const {
    return std::ranges::any_of(site_.config.pools,
                               [&](const PoolConfig& pool) { return could_start(job, pool.name); });
  }

  /// Before it is placed, a run counts as on the pool's smallest card and largest node.
  [[nodiscard]] Amount most_counted(const Request& request, const std::string& pool) const {
    if (!request.roles.empty()) {
      Amount sum{};
      for (const Request& one : pods_of(request)) add_to(sum, most_counted(one, pool));
      return sum;
    }
    Amount pod{request.gpus.cards * request.gpus.share.count, request.cpus.count,
               request.memory.count};
    for (const Node& node : site_.nodes) {
      if (node.pool != pool) continue;
      for (const Gpu& gpu : node.gpus) {
        if (gpu.memory == Bytes{}) continue;
        const auto share =
            std::min(request.gpus.memory, gpu.memory).count * 1000 / gpu.memory.count;
        pod[of_gpus] = std::max(pod[of_gpus], request.gpus.cards * share);
      }
      for (const std::size_t of : every_resource) {
        if (request.exclusive) pod[of] = std::max(pod[of], to_amount(node.capacity())[of]);
      }
    }
    Amount all{};
    add_to(all, pod, request.pods);
    return all;
  }

  [[nodiscard]] std::vector<Bound> bounds_on(const Job& job, const std::string& pool) const {
    std::vector<Bound> bounds;
    const QueueConfig& queue = queue_of(site_, job);
    if (queue.max_jobs_per_user) {
      bounds.push_back({{Kind::user_runs, job.user, job.queue}, *queue.max_jobs_per_user});
    }
    if (queue.max_gpus_per_user) {
      bounds.push_back({{Kind::user_gpus, job.user, job.queue}, queue.max_gpus_per_user->count});
    }
    for (const auto& [name, count] : job.request.licenses) {
      bounds.push_back({{Kind::license, name}, site_.config.licenses.at(name)});
    }
    const auto add_unit = [&](const Unit* unit, bool is_department) {
      if (unit == nullptr) return;
      const Allowance allowance = unit->allowance_in(pool);
      for (const std::size_t of : every_resource) {
        if (const auto quota = bound_on(allowance.quota, of)) {
          bounds.push_back({{Kind::quota, unit->name, pool, of, is_department}, *quota});
        }
        if (const auto limit = bound_on(allowance.limit, of)) {
          bounds.push_back({{Kind::limit, unit->name, pool, of, is_department}, *limit});
        }
      }
    };
    add_unit(site_.organization.project(job.project), false);
    add_unit(department_of(job.project), true);
    return bounds;
  }

  [[nodiscard]] std::int64_t charge(const CapName& name, const Job& job, const std::string& pool,
                                    const Amount& amount) const {
    if (name.kind == Kind::license) {
      return job.request.licenses.contains(name.owner) ? job.request.licenses.at(name.owner) : 0;
    }
    if (name.kind == Kind::user_runs || name.kind == Kind::user_gpus) {
      if (job.user != name.owner || job.queue != name.scope) return 0;
      return name.kind == Kind::user_runs ? 1 : amount[of_gpus];
    }
    if (pool != name.scope || (name.kind == Kind::quota && job.preemptible)) return 0;
    if (!name.of_department) return job.project == name.owner ? amount[name.resource] : 0;
    const Department* department = department_of(job.project);
    return department != nullptr && department->name == name.owner ? amount[name.resource] : 0;
  }

  [[nodiscard]] std::int64_t used(const CapName& name) const {
    std::int64_t sum = 0;
    for (const Holding* holding : holdings_) {
      sum += charge(name, holding->job, holding->pool(), holding->amount());
    }
    return sum;
  }

  /// Whether the run, which is in the books, is guaranteed: its project has a quota of its main
  /// resource and is within all its quotas, and its department has not promised more than it has.
  [[nodiscard]] bool is_guaranteed(const Holding& run) const {
    const Project* project = site_.organization.project(run.job.project);
    if (project == nullptr) return false;
    const Amounts quotas = project->allowance_in(run.pool()).quota;
    if (!bound_on(quotas, run.amount()[of_gpus] > 0 ? of_gpus : of_cpus)) return false;
    const Department* department = department_of(project->name);
    return std::ranges::all_of(every_resource, [&](std::size_t of) {
      const auto held_by = [&](const Project& one) {
        return used({Kind::limit, one.name, run.pool(), of});
      };
      if (held_by(*project) > bound_on(quotas, of).value_or(INT64_MAX)) return false;
      if (department == nullptr) return true;
      std::int64_t promised = 0;
      for (const Project& sibling : site_.organization.projects) {
        if (sibling.department != department->name) continue;
        promised += std::min(held_by(sibling),
                             bound_on(sibling.allowance_in(run.pool()).quota, of).value_or(0));
      }
      return promised <=
             bound_on(department->allowance_in(run.pool()).quota, of).value_or(INT64_MAX);
    });
  }

 private:
  using Kind = CapName::Kind;

  struct NodeUse {
    Resources resources;
    std::int64_t pods = 0;
    bool has_exclusive = false;
    std::array<double, 16> cards{};  ///< The part of each, by its index.
  };

  static constexpr double slack = 1e-6;

  /// Above 1 if the card will not do.
  static double part_of(const Gpu& gpu, const GpuSlice& slice) {
    if (slice.memory == Bytes{}) return static_cast<double>(slice.share.count) / 1000;
    if (gpu.memory == Bytes{}) return 2;
    return static_cast<double>(slice.memory.count) / static_cast<double>(gpu.memory.count);
  }

  /// Tries every node for the last pod, and so on. Like pods take nodes in order, from `first`.
  bool seats(std::vector<Request> pods, std::size_t first, const std::string& pool, Reach reach) {
    if (pods.empty()) return true;
    const Request pod = pods.back();
    pods.pop_back();
    for (std::size_t i = first; i < site_.nodes.size(); ++i) {
      const Node& node = site_.nodes[i];
      if (node.pool != pool || !node.mixes_roles || (reach != Reach::all && !takes_work(node)) ||
          !fits_on(node, pod, 1, reach)) {
        continue;
      }
      NodeUse& use = uses_[node.name];
      const NodeUse before = use;
      use.resources += {whole(pod.gpus.cards), pod.cpus, pod.memory};
      ++use.pods;
      const bool is_seated = seats(pods, !pods.empty() && pods.back() == pod ? i : 0, pool, reach);
      use = before;
      if (is_seated) return true;
    }
    return false;
  }

  [[nodiscard]] bool fits_on(const Node& node, const Request& request, std::int64_t pods,
                             Reach reach) const {
    NodeUse use = uses_.contains(node.name) ? uses_.at(node.name) : NodeUse{};
    if (reach == Reach::usable) use.resources += node.foreign;
    const bool is_shared =
        node.mixes_roles ? use.resources.gpus > Milli{} : use.resources != Resources{};
    if (use.has_exclusive || (request.exclusive && is_shared)) return false;
    if (use.pods + pods > (request.exclusive ? 1 : node.most_pods) ||
        request.cpus.count * pods > (node.cpus - use.resources.cpus).count ||
        request.memory.count * pods > std::max(node.memory - use.resources.memory, {}).count) {
      return false;
    }
    if (request.gpus.cards == 0) return true;
    if (node.picks_gpus) {
      return request.gpus.is_whole() &&
             use.resources.gpus + whole(request.gpus.cards * pods) <= node.capacity().gpus;
    }
    // A card serves each pod once at most.
    std::int64_t parts = 0;
    for (const Gpu& gpu : node.gpus) {
      if (gpu.foreign_process && reach == Reach::usable) continue;
      const double count = (1 + slack - use.cards.at(gpu.index)) / part_of(gpu, request.gpus);
      parts += std::clamp<std::int64_t>(static_cast<std::int64_t>(count), 0, pods);
    }
    return parts >= pods * request.gpus.cards;
  }

  [[nodiscard]] const Department* department_of(const std::string& name) const {
    const Project* project = site_.organization.project(name);
    if (project == nullptr || !project->department) return nullptr;
    return site_.organization.department(*project->department);
  }

  const Site& site_;
  std::vector<const Holding*> holdings_;
  std::map<std::string, NodeUse> uses_;
};

}  // namespace drover::scheduler
