#include "control/suggestions.h"

#include <numeric>

#include "base/text.h"
#include "model/partitions.h"

namespace drover::control {
namespace {

using scheduler::Obstacle;

/// Steps of a search by halves, each of which tries one value on the scheduler.
constexpr int most_halvings = 8;

Suggestion change_of(std::string message, std::string flags, std::string_view key, Value value) {
  return {std::move(message), std::move(flags), Value::map().add(key, std::move(value))};
}

Suggestion resource_change(std::string_view key, const std::string& words, std::string flags,
                           Value value) {
  return change_of("Ask for " + words, std::move(flags), "resources",
                   Value::map().add(key, std::move(value)));
}

Suggestion gpus_change(Milli gpus) {
  return resource_change("gpus", amount_of(gpus, "GPU"), "--gpus " + format_milli(gpus),
                         to_value(gpus));
}

Suggestion cpus_change(Milli cpus) {
  return resource_change("cpus", amount_of(cpus, "CPU"), "--cpus " + format_milli(cpus),
                         to_value(cpus));
}

Suggestion memory_change(Bytes memory) {
  return resource_change("memory", format_bytes(memory) + " of memory",
                         "--memory " + format_bytes(memory), to_value(memory));
}

Suggestion queue_change(const std::string& queue) {
  return change_of("Use queue " + queue, "--queue " + queue, "queue", Value::of(queue));
}

Suggestion priority_change(Priority priority) {
  const std::string& name = name_of(priority);
  return change_of("Raise its priority to " + name, "--priority " + name, "priority",
                   to_value(priority));
}

/// To a whole Gi, or below that to a whole Mi.
Bytes rounded_down(Bytes size) {
  const std::int64_t unit = mebibytes(size >= mebibytes(1024) ? 1024 : 1).count;
  return {size.count / unit * unit};
}

/// A round limit that will still end in time when the user has read the advice.
std::optional<Suggestion> limit_within(Duration gap) {
  const Duration usable = gap - std::clamp<Duration>(gap / 5, 1s, 5min);
  const Duration unit = usable >= 2h ? 10min : usable >= 2min ? Duration(1min) : 1s;
  const Duration limit = usable / unit * unit;
  if (limit < 1s) return std::nullopt;
  return change_of("Give it a time limit of " + format_duration(limit),
                   "--time-limit " + format_duration(limit), "timeLimit", to_value(limit));
}

Suggestion both(Suggestion first, const Suggestion& second) {
  first.message += ", and " + to_lower(second.message.substr(0, 1)) + second.message.substr(1);
  first.flags += " " + second.flags;
  merge_patch(first.patch, second.patch);
  return first;
}

class Adviser {
 public:
  Adviser(const Inquiry& inquiry, const Config& config, const Reviser& revise)
      : inquiry_(inquiry), config_(config), revise_(revise) {}

  /// Keeps the change if it works, alone or with a time limit that gets it past a reservation,
  /// unless such a limit would do by itself.
  bool offer(const Suggestion& change) {
    std::optional<Obstacle> obstacle;
    std::optional<Suggestion> working = tried(change, obstacle);
    if (const auto limit = working || is_limit_enough_ ? std::nullopt : limit_against(obstacle)) {
      working = tried(both(change, *limit), obstacle);
    }
    if (working) found_.push_back(std::move(*working));
    return working.has_value();
  }

  void offer_limit(const std::optional<Obstacle>& obstacle) {
    std::optional<Obstacle> next = obstacle;
    // One reservation may hide an earlier one.
    for (int round = 0; round < 3; ++round) {
      const auto limit = limit_against(next);
      if (!limit) return;
      auto working = tried(*limit, next);
      is_limit_enough_ = working.has_value();
      if (working) return found_.push_back(std::move(*working));
    }
  }

  /// Offers the most below `asked` that works, in whole units, if any does.
  bool offer_less(std::int64_t asked, std::int64_t unit,
                  const std::function<Suggestion(std::int64_t)>& change_to) {
    std::int64_t works = 1;
    std::int64_t fails = (asked + unit - 1) / unit;
    if (works >= fails || !offer(change_to(unit))) return false;
    for (int step = 0; step < most_halvings && fails - works > 1; ++step) {
      const std::int64_t middle = (works + fails) / 2;
      const bool is_better = offer(change_to(middle * unit));
      (is_better ? works : fails) = middle;
      if (is_better) found_.erase(found_.end() - 2);
    }
    return true;
  }

  /// Those that cost others nothing come first.
  std::vector<Suggestion> take() {
    std::vector<Suggestion> ordered;
    for (const bool preempts : {false, true}) {
      std::ranges::copy_if(found_, std::back_inserter(ordered), [&](const Suggestion& one) {
        return (one.preemptions > 0) == preempts;
      });
    }
    return ordered;
  }

 private:
  [[nodiscard]] std::optional<Suggestion> limit_against(
      const std::optional<Obstacle>& obstacle) const {
    const auto* behind = obstacle ? std::get_if<scheduler::Behind>(&*obstacle) : nullptr;
    if (behind == nullptr || !behind->kept_from) return std::nullopt;
    return limit_within(*behind->kept_from - inquiry_.scheduler.world().now());
  }

  std::optional<Suggestion> tried(Suggestion change, std::optional<Obstacle>& obstacle) const {
    obstacle.reset();
    const Result<WorkloadHeader> header = revise_(change.patch);
    if (!header) return std::nullopt;
    const bool has_place =
        header->queue == inquiry_.job.queue ||
        check_queue_count(config_, *header, [&] { return inquiry_.queue_counts; });
    if (!has_place) return std::nullopt;
    scheduler::Job job = job_of(*header);
    if (!keep_to_free_pools(inquiry_, *header, config_, job)) return std::nullopt;
    job.id = inquiry_.job.id;
    job.since = inquiry_.job.since;
    Rehearsal rehearsal =
        rehearse(inquiry_.scheduler, job, std::max<std::int64_t>(inquiry_.runs, 1));
    obstacle = std::move(rehearsal.obstacle);
    if (!rehearsal.starts) return std::nullopt;
    if (!rehearsal.shared_pool.empty()) {
      change.message += formatted(" (it then takes its turn in the queue of shared pool {})",
                                  rehearsal.shared_pool);
    }
    change.preemptions = std::ssize(rehearsal.victims);
    return change;
  }

  const Inquiry& inquiry_;
  const Config& config_;
  const Reviser& revise_;
  std::vector<Suggestion> found_;
  bool is_limit_enough_ = false;
};

/// Each resource alone. Fewer GPUs go with fewer CPUs and less memory where a queue has ratios.
void offer_smaller_requests(const scheduler::Request& request, Adviser& adviser) {
  const std::int64_t gpus = request.gpus.is_whole() ? whole(request.gpus.cards).count : 0;
  const auto in_proportion = [&](std::int64_t count) {
    Suggestion change = gpus_change({count});
    const auto part_of = [&](std::int64_t all) {
      return all / request.gpus.cards * (count / 1000);
    };
    if (request.cpus > whole(1))
      change = both(change, cpus_change(std::max(Milli{part_of(request.cpus.count)}, whole(1))));
    if (request.memory > Bytes{})
      change = both(change, memory_change(rounded_down({part_of(request.memory.count)})));
    return change;
  };
  if (!adviser.offer_less(gpus, 1000, [](std::int64_t count) { return gpus_change({count}); })) {
    adviser.offer_less(gpus, 1000, in_proportion);
  }
  adviser.offer_less(request.cpus.count, 1000,
                     [](std::int64_t count) { return cpus_change({count}); });
  adviser.offer_less(request.memory.count, mebibytes(1024).count,
                     [](std::int64_t count) { return memory_change({count}); });
}

/// Cuts all that is lacking down to what is free.
void offer_what_is_free(const scheduler::Request& request, const scheduler::NotFree& shortage,
                        Adviser& adviser) {
  std::vector<Suggestion> cuts;
  if (request.gpus.cards > shortage.cards_with_room) {
    if (request.gpus.memory > Bytes{}) {
      const Bytes free = rounded_down(shortage.most_gpu_memory_free);
      cuts.push_back(resource_change("gpuMemory", format_bytes(free) + " of GPU memory",
                                     "--gpu-memory " + format_bytes(free), to_value(free)));
    } else if (request.gpus.is_whole() || request.gpus.cards == 1) {
      const Milli free =
          request.gpus.is_whole() ? whole(shortage.whole_gpus_free) : shortage.largest_share_free;
      if (free == Milli{}) return;
      cuts.push_back(gpus_change(free));
    }
  }
  if (request.cpus > shortage.free.cpus) cuts.push_back(cpus_change(shortage.free.cpus));
  if (request.memory > shortage.free.memory)
    cuts.push_back(memory_change(rounded_down(shortage.free.memory)));
  if (!cuts.empty()) adviser.offer(std::accumulate(cuts.begin() + 1, cuts.end(), cuts[0], both));
}

/// The least that works. Routing may send it back to a closed queue unless it names another too.
void offer_higher_priority(const scheduler::Job& job, bool is_closed, const Config& config,
                           Adviser& adviser) {
  for (auto priority = job.priority; priority != Priority::very_high;) {
    priority = static_cast<Priority>(static_cast<int>(priority) + 1);
    if (adviser.offer(priority_change(priority))) return;
    for (const QueueConfig& queue : config.queues) {
      if (is_closed && adviser.offer(both(priority_change(priority), queue_change(queue.name))))
        return;
    }
  }
}

void offer_other_places(const scheduler::Job& job, const Config& config, Adviser& adviser) {
  for (const QueueConfig& queue : config.queues) {
    // Only Slurm knows whether another partition would do better.
    if (queue.name != job.queue && !queue.is_discovered) adviser.offer(queue_change(queue.name));
  }
  for (const PoolConfig& pool : config.pools) {
    const std::vector<std::string>& own = job.request.pools;
    if (own.empty() ? !is_remote(pool) : std::ranges::count(own, pool.name) > 0) continue;
    adviser.offer(change_of("Use pool " + pool.name, "--pool " + pool.name, "pools",
                            to_value(std::vector{pool.name})));
  }
}

}  // namespace

std::vector<Suggestion> suggest_changes(const Inquiry& inquiry,
                                        const std::optional<Obstacle>& obstacle,
                                        const Config& config, const Reviser& revise) {
  if (inquiry.gate && inquiry.gate->is_handed_over) return {};
  const scheduler::Job& job = inquiry.job;
  Adviser adviser(inquiry, config, revise);
  if (inquiry.gate && inquiry.gate->reason == Reason::BeginTime) {
    adviser.offer(change_of("Let it begin now", "--begin now", "begin", {}));
  }
  if (inquiry.gate && inquiry.gate->reason == Reason::QueueClosed)
    offer_other_places(job, config, adviser);
  if (!obstacle || std::holds_alternative<scheduler::MakingRoom>(*obstacle)) return adviser.take();

  adviser.offer_limit(obstacle);
  const auto* capped = std::get_if<scheduler::Capped>(&*obstacle);
  if (capped != nullptr && capped->name.kind == scheduler::CapName::Kind::quota) {
    adviser.offer(change_of("Make it preemptible, so that it may borrow", "--preemptible",
                            "preemptible", to_value(true)));
  }
  if (capped != nullptr && capped->name.kind == scheduler::CapName::Kind::license &&
      capped->capacity > capped->used) {
    const std::string& name = capped->name.owner;
    const std::int64_t free = capped->capacity - capped->used;
    adviser.offer(resource_change("licenses", count_of(free, name + " licence"),
                                  formatted("--license {}={}", name, free),
                                  to_value(Licenses{{name, free}})));
  }
  if (job.request.exclusive) {
    adviser.offer(
        resource_change("exclusive", "no node of its own", "--exclusive=false", to_value(false)));
  }
  const bool has_one_size = job.request.roles.empty();
  if (has_one_size) offer_smaller_requests(job.request, adviser);
  const auto* shortage = std::get_if<scheduler::NotFree>(&*obstacle);
  if (has_one_size && shortage != nullptr && adviser.take().empty())
    offer_what_is_free(job.request, *shortage, adviser);
  offer_other_places(job, config, adviser);
  const bool is_closed = std::holds_alternative<scheduler::Closed>(*obstacle);
  if (!is_closed || adviser.take().empty()) offer_higher_priority(job, is_closed, config, adviser);
  return adviser.take();
}

}  // namespace drover::control
