#include "control/suggestions.h"

#include "base/text.h"

namespace drover::control {
namespace {

using scheduler::Obstacle;

/// Steps of a search by halves, each of which tries one value on the scheduler.
constexpr int most_halvings = 8;

Suggestion change_of(std::string message, std::string flags, std::string_view key, Value value) {
  return {std::move(message), std::move(flags), Value::map().add(key, std::move(value))};
}

Suggestion resource_change(std::string_view key, const std::string& words, const std::string& text,
                           Value value) {
  return change_of("Ask for " + words, formatted("--{} {}", key, text), "resources",
                   Value::map().add(key, std::move(value)));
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

  /// Offers the most below `asked` that works, in whole units.
  void offer_less(std::int64_t asked, std::int64_t unit,
                  const std::function<Suggestion(std::int64_t)>& change_to) {
    std::int64_t works = 1;
    std::int64_t fails = (asked + unit - 1) / unit;
    if (works >= fails || !offer(change_to(unit))) return;
    for (int step = 0; step < most_halvings && fails - works > 1; ++step) {
      const std::int64_t middle = (works + fails) / 2;
      const bool is_better = offer(change_to(middle * unit));
      (is_better ? works : fails) = middle;
      if (is_better) found_.erase(found_.end() - 2);
    }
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
    change.preemptions = std::ssize(rehearsal.victims);
    return change;
  }

  const Inquiry& inquiry_;
  const Config& config_;
  const Reviser& revise_;
  std::vector<Suggestion> found_;
  bool is_limit_enough_ = false;
};

void offer_smaller_requests(const scheduler::Request& request, Adviser& adviser) {
  if (request.gpus.is_whole()) {
    adviser.offer_less(whole(request.gpus.cards).count, 1000, [](std::int64_t count) {
      return resource_change("gpus", amount_of({count}, "GPU"), format_milli({count}),
                             to_value(Milli{count}));
    });
  }
  adviser.offer_less(request.cpus.count, 1000, [](std::int64_t count) {
    return resource_change("cpus", amount_of({count}, "CPU"), format_milli({count}),
                           to_value(Milli{count}));
  });
  adviser.offer_less(request.memory.count, mebibytes(1024).count, [](std::int64_t count) {
    return resource_change("memory", format_bytes({count}) + " of memory", format_bytes({count}),
                           to_value(Bytes{count}));
  });
}

void offer_other_places(const scheduler::Job& job, const Config& config, Adviser& adviser) {
  for (const QueueConfig& queue : config.queues) {
    if (queue.name == job.queue) continue;
    adviser.offer(change_of("Use queue " + queue.name, "--queue " + queue.name, "queue",
                            Value::of(queue.name)));
  }
  for (const PoolConfig& pool : config.pools) {
    if (job.request.pools.empty() || std::ranges::count(job.request.pools, pool.name) > 0) continue;
    adviser.offer(change_of("Use pool " + pool.name, "--pool " + pool.name, "pools",
                            to_value(std::vector{pool.name})));
  }
}

}  // namespace

std::vector<Suggestion> suggest_changes(const Inquiry& inquiry,
                                        const std::optional<Obstacle>& obstacle,
                                        const Config& config, const Reviser& revise) {
  const scheduler::Job& job = inquiry.job;
  Adviser adviser(inquiry, config, revise);
  if (inquiry.gate && inquiry.gate->reason == Reason::BeginTime) {
    adviser.offer(change_of("Let it begin now", "--begin now", "begin", {}));
  }
  if (!obstacle || std::holds_alternative<scheduler::MakingRoom>(*obstacle)) return adviser.take();

  adviser.offer_limit(obstacle);
  const auto* capped = std::get_if<scheduler::Capped>(&*obstacle);
  if (capped != nullptr && capped->name.kind == scheduler::CapName::Kind::quota) {
    adviser.offer(change_of("Make it preemptible, so that it may borrow", "--preemptible",
                            "preemptible", to_value(true)));
  }
  offer_smaller_requests(job.request, adviser);
  offer_other_places(job, config, adviser);
  for (auto priority = job.priority; priority != Priority::very_high;) {
    priority = static_cast<Priority>(static_cast<int>(priority) + 1);
    const std::string& name = name_of(priority);
    const Suggestion raise = change_of("Raise its priority to " + name, "--priority " + name,
                                       "priority", to_value(priority));
    if (adviser.offer(raise)) break;
  }
  return adviser.take();
}

}  // namespace drover::control
