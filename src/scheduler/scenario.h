#pragma once

// For unit tests only.

#include "base/testing.h"
#include "base/yaml.h"
#include "scheduler/forecast.h"

namespace drover::scheduler {

using Ids = std::vector<std::int64_t>;

inline Node node(int gpus, int cpus = 64, std::string name = "n", std::string pool = "default") {
  Node made{std::move(pool), std::move(name), whole(cpus), mebibytes(1000)};
  for (int index = 0; index < gpus; ++index) made.gpus.push_back({.index = index});
  return made;
}

/// As a cluster's engine reports it.
inline Node cluster_node(int gpus, std::string name, std::string pool = "hpc") {
  Node made = node(gpus, 64, std::move(name), std::move(pool));
  made.takes_one_pod = made.picks_gpus = true;
  return made;
}

/// A Job, made in one expression.
struct Work : Job {
  explicit Work(int gpus, int cpus = 1)
      : Job{.project = "default", .user = "ann", .queue = "default"} {
    request = {{gpus, gpus > 0 ? whole(1) : Milli{}}, whole(cpus)};
  }

  Work& of(std::string name) { return set(project, std::move(name)); }
  Work& by(std::string name) { return set(user, std::move(name)); }
  Work& in(std::string name) { return set(queue, std::move(name)); }
  Work& at(Priority level) { return set(priority, level); }
  Work& within(Duration limit) { return set(time_limit, std::optional(limit)); }
  Work& pods(std::int64_t count) { return set(request.pods, count); }
  Work& pools(std::vector<std::string> names) { return set(request.pools, std::move(names)); }
  Work& share(std::int64_t thousandths) { return set(request.gpus.share, Milli{thousandths}); }
  Work& gpu_memory(Bytes size) { return set(request.gpus, GpuSlice{request.gpus.cards, {}, size}); }
  Work& licenses(Licenses counts) { return set(request.licenses, std::move(counts)); }
  Work& roles(std::vector<Role> all) {
    request.set_roles(std::move(all));
    return *this;
  }
  Work& exclusive() { return set(request.exclusive, true); }

 private:
  template <class T>
  Work& set(T& member, T value) {
    member = std::move(value);
    return *this;
  }
};

inline Work batch(int gpus, int cpus = 1) {
  return Work(gpus, cpus);
}

inline Work training(int gpus, int cpus = 1) {
  Work work(gpus, cpus);
  work.preemptible = true;
  return work.at(Priority::low);
}

/// A scheduler, with the test in the place of the engine and the clock. It decides after each step.
/// Jobs are numbered from 1, and have one run each.
class Scenario {
 public:
  /// The organization and the configuration are YAML.
  explicit Scenario(std::vector<Node> nodes, const std::string& organization = "{}",
                    const std::string& config = "{}") {
    scheduler.set_time(now);
    configure(organization, config);
    scheduler.set_nodes(std::move(nodes));
  }

  void configure(const std::string& organization, const std::string& config = "{}") {
    scheduler.configure(must(from_value<Config>(must(parse_yaml(config)))),
                        must(from_value<Organization>(must(parse_yaml(organization)))));
    decide();
  }

  /// Without deciding. Gives the last id.
  std::int64_t add(Job job, int copies = 1) {
    job.since = now;
    for (; copies > 0; --copies) {
      job.id = std::ssize(jobs_) + 1;
      jobs_.push_back(job);
      scheduler.set_demand(job, 1);
    }
    return job.id;
  }
  std::int64_t submit(const Job& job, int copies = 1) {
    const std::int64_t id = add(job, copies);
    decide();
    return id;
  }

  /// A run that is where its engine says.
  std::int64_t occupy(Job job, const std::vector<Placement>& pods) {
    job.id = std::ssize(jobs_) + 1;
    jobs_.push_back(job);
    started_[job.id] = {job.id, scheduler.occupy(job, pods, now), pods};
    decide();
    return job.id;
  }

  void set_nodes(std::vector<Node> nodes) {
    scheduler.set_nodes(std::move(nodes));
    decide();
  }

  void finish(std::int64_t id) {
    scheduler.release(started_.extract(id).mapped().ticket, Ending::finished);
    decide();
  }

  /// A victim exits, and is queued again.
  void leave(std::int64_t id) {
    leaving.erase(id);
    scheduler.release(started_.extract(id).mapped().ticket, Ending::interrupted);
    scheduler.set_demand(job(id), 1);
    decide();
  }
  void let_all_leave() {
    while (!leaving.empty()) leave(*leaving.begin());
  }

  void pass(Duration time) {
    scheduler.set_time(now += time);
    decide();
  }

  void decide() {
    Decisions decisions = scheduler.decide();
    for (Start& start : decisions.starts) {
      starts.push_back(start.job);
      started_[start.job] = std::move(start);
    }
    for (const Eviction& eviction : decisions.evictions) {
      evicted.push_back(eviction.job);
      leaving.insert(eviction.job);
    }
    if (scheduler.next_wake() == now) decide();
  }

  [[nodiscard]] const Job& job(std::int64_t id) const {
    return jobs_.at(static_cast<std::size_t>(id - 1));
  }
  [[nodiscard]] bool runs(std::int64_t id) const { return started_.contains(id); }
  [[nodiscard]] const Start& start_of(std::int64_t id) const { return started_.at(id); }
  [[nodiscard]] const Placement& pod_of(std::int64_t id) const { return start_of(id).pods.at(0); }

  [[nodiscard]] Ids running() const {
    Ids ids;
    for (const auto& [id, start] : started_) ids.push_back(id);
    return ids;
  }
  [[nodiscard]] std::int64_t running(const std::string& project) const {
    return std::ranges::count_if(running(), [&](auto id) { return job(id).project == project; });
  }

  template <class Kind>
  [[nodiscard]] Kind why(std::int64_t id) const {
    return std::get<Kind>(scheduler.explain(id).value());
  }

  [[nodiscard]] std::optional<Duration> expected_wait(std::int64_t id) const {
    const Forecast ahead = forecast(scheduler);
    return ahead.starts.contains(id) ? std::optional(ahead.starts.at(id) - now) : std::nullopt;
  }

  TimePoint now = must(parse_time("2030-01-01T12:00:00Z"));
  Scheduler scheduler;
  Ids starts;
  Ids evicted;
  std::set<std::int64_t> leaving;

 private:
  std::vector<Job> jobs_;
  std::map<std::int64_t, Start> started_;
};

}  // namespace drover::scheduler
