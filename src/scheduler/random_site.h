#pragma once

// Seeded clusters, organizations and jobs, for the property tests.

#include <algorithm>
#include <random>

#include "model/organization.h"
#include "scheduler/job.h"

namespace drover::scheduler {

/// The same seed gives the same throws with any standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  int between(int least, int most) {
    return least + static_cast<int>(engine_() % static_cast<std::uint64_t>(most - least + 1));
  }
  bool chance(int percent) { return between(1, 100) <= percent; }
  Priority priority() { return static_cast<Priority>(between(0, 6)); }

  template <class T>
  T pick(std::initializer_list<T> values) {
    return std::data(values)[engine_() % values.size()];
  }

  template <class Range>
  auto& one_of(Range& range) {
    return *std::next(range.begin(), between(0, static_cast<int>(range.size()) - 1));
  }

 private:
  std::mt19937_64 engine_;
};

/// All that an administrator or an engine tells the scheduler.
struct Site {
  Config config;
  Organization organization;
  std::vector<Node> nodes;
};

inline Bytes gibibytes(std::int64_t count) {
  return mebibytes(count * 1024);
}

inline Node random_node(Dice& dice, const std::string& pool, const std::string& name) {
  Node node{pool, name, whole(dice.pick({4, 8, 16, 32})), gibibytes(dice.pick({16, 64, 256}))};
  if (dice.chance(15)) node.most_pods = dice.between(2, 6);
  const int cards = dice.pick({0, 1, 2, 3, 4, 4, 8});
  const int usual_memory = dice.pick({0, 16, 40, 80});
  for (int card = 0; card < cards; ++card) {
    node.gpus.push_back({.index = 2 * card + 1,
                         .memory = gibibytes(dice.chance(10) ? 24 : usual_memory),
                         .foreign_process = dice.chance(4)});
  }
  return node;
}

/// Changes what a cluster's node does apart from Drover.
inline void shuffle_health(Dice& dice, Node& node) {
  node.outage = dice.chance(15) ? "down" : "";
  node.foreign = {};
  if (dice.chance(60)) return;
  node.foreign = {whole(dice.between(0, static_cast<int>(node.gpus.size()))),
                  whole(dice.between(1, 4)), gibibytes(dice.pick({0, 8}))};
}

inline Node random_cluster_node(Dice& dice, const std::string& pool, const std::string& name,
                                bool mixes_roles) {
  Node node = random_node(dice, pool, name);
  for (Gpu& gpu : node.gpus) gpu = {.index = gpu.index};
  node.picks_gpus = true;
  node.mixes_roles = mixes_roles;
  node.takes_one_pod = !mixes_roles;
  shuffle_health(dice, node);
  return node;
}

inline Allowance random_allowance(Dice& dice) {
  Allowance allowance;
  auto& [quota, limit] = allowance;
  if (dice.chance(70)) quota.gpus = Milli{dice.pick({0, 500, 1000, 2000, 4000, 8000, 64'000})};
  if (dice.chance(25)) quota.cpus = whole(dice.pick({0, 4, 16, 200}));
  if (dice.chance(15)) quota.memory = gibibytes(dice.pick({0, 32, 128, 2000}));
  if (dice.chance(20)) limit.gpus = quota.gpus.value_or(Milli{}) + whole(dice.between(0, 6));
  if (dice.chance(12)) limit.cpus = quota.cpus.value_or(Milli{}) + whole(dice.between(4, 24));
  if (dice.chance(12)) limit.memory = quota.memory.value_or(Bytes{}) + gibibytes(64);
  return allowance;
}

inline Unit random_unit(Dice& dice, const std::string& name) {
  Unit unit{random_allowance(dice), name, dice.pick({0.0, 0.001, 1.0, 2.0, 2.0, 5.0, 1e6})};
  if (dice.chance(25)) unit.rank = dice.priority();
  if (dice.chance(15)) unit.pools["pool0"].quota.gpus = whole(dice.between(0, 4));
  return unit;
}

inline QueueConfig random_queue(Dice& dice, const std::string& name) {
  QueueConfig queue{name};
  if (dice.chance(30)) queue.max_jobs_per_user = dice.between(1, 4);
  if (dice.chance(30)) queue.max_gpus_per_user = whole(dice.between(1, 8));
  return queue;
}

/// Replaces all but the nodes and drains. The project "stray" is never configured.
inline void shuffle_rules(Dice& dice, Site& site) {
  for (PoolConfig& pool : site.config.pools) {
    pool.placement = {dice.pick({Strategy::pack, Strategy::spread}),
                      dice.pick({Strategy::pack, Strategy::spread})};
    pool.min_run_time = dice.pick({0min, 0min, 2min, 30min});
  }
  site.config.licenses = {{"fluent", dice.between(1, 6)}, {"ansys", dice.between(1, 3)}};
  site.config.scheduling.half_life = dice.pick({1h, 168h});
  site.config.queues = {{"open"}, random_queue(dice, "capped"), random_queue(dice, "timed")};
  if (dice.chance(60)) {
    QueueConfig& timed = site.config.queues.back();
    timed.window = dice.pick({"22:00-06:00", "01:00-09:00", "18:00-02:00"});
    timed.time_zone = "UTC";
    timed.at_window_end = dice.pick({WindowEnd::finish, WindowEnd::requeue});
  }
  Organization& organization = site.organization;
  organization.departments = {{random_unit(dice, "arts")}, {random_unit(dice, "science")}};
  organization.projects.clear();
  for (const char* name : {"a", "b", "c", "d"}) {
    Project project{random_unit(dice, name)};
    if (dice.chance(45)) project.department = dice.one_of(organization.departments).name;
    organization.projects.push_back(project);
  }
}

inline Site random_site(Dice& dice) {
  Site site;
  site.config.pools.clear();
  for (int pools = dice.pick({1, 1, 2, 3}); pools-- > 0;) {
    const std::string pool = "pool" + std::to_string(pools);
    PoolConfig& configured = site.config.pools.emplace_back(PoolConfig{pool});
    const bool is_cluster = dice.chance(55);
    const bool mixes_roles = dice.chance(55);
    if (is_cluster) {
      configured.work_dir = "/shared";
      configured.mode = dice.chance(25) ? PoolMode::shared : PoolMode::dedicated;
    }
    for (int nodes = dice.between(1, 4); nodes-- > 0;) {
      const std::string name = "node" + std::to_string(site.nodes.size());
      site.nodes.push_back(is_cluster ? random_cluster_node(dice, pool, name, mixes_roles)
                                      : random_node(dice, pool, name));
    }
  }
  shuffle_rules(dice, site);
  return site;
}

inline GpuSlice random_gpus(Dice& dice) {
  const int kind = dice.between(1, 100);
  if (kind <= 20) return {};
  if (kind <= 70) return {dice.pick({1, 1, 1, 2, 2, 4, 8}), whole(1)};
  const int cards = dice.pick({1, 1, 1, 2, 3});
  if (kind <= 87) return {cards, Milli{dice.pick({100, 250, 333, 500, 600})}};
  return {cards, {}, mebibytes(dice.pick({2000, 8192, 10'000, 30'000}))};
}

inline std::vector<Role> random_roles(Dice& dice) {
  std::vector<Role> roles(dice.pick({2U, 2U, 3U}));
  for (Role& role : roles) {
    role = {dice.pick({1, 1, 2, 3}),
            {whole(dice.pick({0, 0, 1, 1, 2, 4})),
             {dice.pick({500, 1000, 2000, 3000, 8000})},
             gibibytes(dice.pick({0, 0, 8, 32}))}};
  }
  return roles;
}

inline Request random_request(Dice& dice, const Site& site) {
  Request request{.gpus = random_gpus(dice),
                  .cpus = {dice.pick({500, 1000, 1000, 2000, 4000, 8000})},
                  .memory = gibibytes(dice.pick({0, 0, 1, 8, 32})),
                  .exclusive = dice.chance(5),
                  .pods = dice.pick({1, 1, 1, 1, 1, 2, 3, 4})};
  request.exclusive &= request.gpus.is_whole();
  if (std::ranges::any_of(site.nodes, &Node::mixes_roles) && dice.chance(30)) {
    request.set_roles(random_roles(dice));
  }
  const bool has_cluster = std::ranges::any_of(site.nodes, &Node::picks_gpus);
  if (dice.chance(has_cluster ? 90 : 35)) {
    for (const PoolConfig& pool : site.config.pools) {
      if (dice.chance(has_cluster ? 85 : 60)) request.pools.push_back(pool.name);
    }
    if (dice.chance(50)) std::ranges::reverse(request.pools);
  }
  if (dice.chance(10)) request.licenses["fluent"] = dice.between(1, 3);
  if (dice.chance(5)) request.licenses["ansys"] = dice.between(1, 2);
  return request;
}

/// What each of its pods asks for, by rank.
inline std::vector<Request> pods_of(const Request& request) {
  Request one{request.gpus, request.cpus, request.memory, request.exclusive};
  std::vector<Request> pods(request.roles.empty() ? static_cast<std::size_t>(request.pods) : 0,
                            one);
  for (const auto& [count, each] : request.roles) {
    one = {{each.gpus.count / 1000, whole(1)}, each.cpus, each.memory, request.exclusive};
    pods.insert(pods.end(), static_cast<std::size_t>(count), one);
  }
  return pods;
}

/// Without an id and an age.
inline Job random_job(Dice& dice, const Site& site) {
  Job job{.project = dice.pick({"a", "a", "b", "b", "c", "d", "stray"}),
          .user = dice.pick({"ann", "bo", "cy"}),
          .queue = dice.pick({"open", "open", "open", "capped", "timed"}),
          .priority = dice.priority(),
          .preemptible = dice.chance(70),
          .request = random_request(dice, site)};
  if (dice.chance(55)) job.time_limit = dice.pick({10min, 60min, 240min, 1440min});
  return job;
}

}  // namespace drover::scheduler
