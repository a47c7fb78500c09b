#include "model/queue_rules.h"

#include <algorithm>

#include "base/text.h"
#include "model/gang.h"
#include "model/opening_hours.h"
#include "model/partitions.h"
#include "model/queue_defaults.h"

namespace drover {
namespace {

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

/// "36h" rather than "1d12h": queues are known by their hours.
std::string in_hours(Duration time) {
  if (time < 24h) return format_duration(time);
  return formatted("{}h{}", time / 1h, time % 1h == 0s ? "" : format_duration(time % 1h));
}

template <class Entry>
Result<const Entry*> find_named(std::string_view field, std::string_view noun,
                                const std::string& name, const std::vector<Entry>& entries) {
  std::vector<std::string> names;
  for (const Entry& entry : entries) {
    if (entry.name == name) return &entry;
    names.push_back(entry.name);
  }
  return fail_field(
      field, formatted("there is no {} {}", noun, quote(name)),
      names.size() == 1
          ? formatted("the only one is {1}: pass --{0} {1}, or name none", noun, names[0])
          : suggest(name, names));
}

Result<> settle_pools(WorkloadSpec& spec, const Config& config) {
  std::vector<std::string> pools;
  for (const std::string& pool : spec.pools) {
    TRY(find_named("pools", "pool", pool, config.pools));
    if (!has(pools, pool)) pools.push_back(pool);
  }
  spec.pools = std::move(pools);
  return {};
}

Result<> check_licenses(const Licenses& wanted, const Licenses& existing) {
  for (const auto& [name, count] : wanted) {
    const std::string field = "resources.licenses." + name;
    const auto found = existing.find(name);
    if (found == existing.end()) {
      std::vector<std::string> names;
      for (const auto& entry : existing) names.push_back(entry.first);
      return fail_field(field, "there is no licence " + quote(name),
                        names.empty() ? "have an administrator add it to `licenses` in the "
                                        "configuration, or ask for none"
                                      : suggest(name, names));
    }
    if (count > found->second) {
      return fail_field(field,
                        formatted("it asks for {} of {}, and the server has {}",
                                  count_of(count, "licence"), name, found->second),
                        formatted("ask for at most {}", found->second));
    }
  }
  return {};
}

/// One workload, judged against any queue.
struct Applicant {
  const WorkloadSpec& spec;
  const std::string& user;
  const Config& config;

  [[nodiscard]] Result<> check(const QueueConfig& queue) const {
    TRY(check_access(queue));
    if (queue.max_time && spec.time_limit > queue.max_time) {
      return fail_field("timeLimit",
                        formatted("{} is over the {} limit of queue {}", in_hours(*spec.time_limit),
                                  in_hours(*queue.max_time), queue.name),
                        spec.batch ? "shorten --time" : "shorten the time limit");
    }
    if (queue.at_window_end == WindowEnd::requeue && spec.preemptible == false) {
      return fail_field(
          "preemptible",
          formatted("queue {} requeues its work when it closes, so all of that is preemptible",
                    queue.name),
          spec.batch ? "remove --no-requeue" : "let it be preemptible");
    }
    TRY(check_gpus(queue));
    return check_ratios(queue);
  }

  /// "use --queue gp2d (48h)", for the tightest queue that would take it, open at all hours if any.
  [[nodiscard]] std::optional<std::string> other_queue() const {
    const auto looseness = [](const QueueConfig& queue) {
      return std::pair(queue.window || !queue.days.empty(),
                       queue.max_time.value_or(Duration::max()));
    };
    const QueueConfig* best = nullptr;
    for (const QueueConfig& queue : config.queues) {
      if (queue.is_discovered) continue;  // Only Slurm knows what it would take.
      if (check(queue) && (best == nullptr || looseness(queue) < looseness(*best))) best = &queue;
    }
    if (best == nullptr) return std::nullopt;
    return formatted("use {}{}{}", spec.batch ? "--partition=" : "--queue ", best->name,
                     best->max_time ? formatted(" ({})", in_hours(*best->max_time)) : "");
  }

  [[nodiscard]] Result<> check_access(const QueueConfig& queue) const {
    if (!is_open_to(queue, user, spec.project)) {
      return fail_field("queue",
                        formatted("queue {} is not open to {} in project {}", queue.name,
                                  printable(user), spec.project),
                        "ask an administrator for access", ErrorCode::Forbidden);
    }
    for (const std::string& pool : spec.pools) {
      if (reaches(queue, pool)) continue;
      return fail_field("pools", formatted("queue {} does not reach pool {}", queue.name, pool),
                        "choose among its pools: " + join(queue.pools, ", "));
    }
    return {};
  }

  [[nodiscard]] Result<> check_gpus(const QueueConfig& queue) const {
    Milli total;
    Milli cards;
    bool is_known = true;
    for (const PodRole& role : roles_of(spec)) {
      const std::optional<Milli> each = gpus_of_pod(*role.resources, spec, queue, config);
      is_known = is_known && each;
      total.count += each.value_or(Milli{}).count * role.replicas;
      cards += whole(role.resources->slice().cards * role.replicas);
    }
    // Parts of cards of unknown size come to less than those cards.
    const bool is_too_few = is_known ? total < queue.min_gpus : cards <= queue.min_gpus;
    if (is_too_few) {
      return fail_field(
          "resources.gpus",
          formatted("queue {} is for work with at least {}, and this asks for {}", queue.name,
                    amount_of(*queue.min_gpus, "GPU"), is_known ? format_milli(total) : "less"),
          formatted("ask for {}", amount_of(*queue.min_gpus, "GPU")));
    }
    if (queue.max_gpus_per_user && total > *queue.max_gpus_per_user) {
      return fail_field(
          "resources.gpus",
          formatted("{} is over the limit of {} for each user of queue {}", amount_of(total, "GPU"),
                    format_milli(*queue.max_gpus_per_user), queue.name),
          "ask for fewer");
    }
    return {};
  }

  /// The ratios keep GPUs from being stranded without CPUs or memory. An exclusive pod strands
  /// none: it holds them all.
  [[nodiscard]] Result<> check_ratios(const QueueConfig& queue) const {
    for (const PodRole& role : roles_of(spec)) TRY(check_ratios(queue, *role.resources));
    return {};
  }

  [[nodiscard]] Result<> check_ratios(const QueueConfig& queue,
                                      const ResourceRequest& asked) const {
    const Milli gpus = gpus_of_pod(asked, spec, queue, config).value_or(whole(asked.slice().cards));
    if (gpus == Milli{} || asked.exclusive) return {};
    const auto refuse = [&](std::string_view field, const std::string& amount,
                            const std::string& each, const std::string& most) {
      return fail_field(field,
                        formatted("{} for {} is over the limit of {} per GPU of queue {}", amount,
                                  amount_of(gpus, "GPU"), each, queue.name),
                        formatted("ask for at most {} or for more GPUs", most));
    };
    if (queue.max_cpus_per_gpu) {
      const Milli most = most_cpus_for(gpus, *queue.max_cpus_per_gpu);
      if (asked.cpus > most) {
        return refuse("resources.cpus", amount_of(*asked.cpus, "CPU"),
                      format_milli(*queue.max_cpus_per_gpu), amount_of(most, "CPU"));
      }
      if (asked.cpu_limit > most) {
        return refuse("resources.cpuLimit", amount_of(*asked.cpu_limit, "CPU"),
                      format_milli(*queue.max_cpus_per_gpu), amount_of(most, "CPU"));
      }
    }
    if (queue.max_memory_per_gpu) {
      const Bytes most = memory_for(gpus, *queue.max_memory_per_gpu);
      if (asked.memory > most) {
        return refuse("resources.memory", format_bytes(*asked.memory),
                      format_bytes(*queue.max_memory_per_gpu), format_bytes(most));
      }
      if (asked.memory_limit > most) {
        return refuse("resources.memoryLimit", format_bytes(*asked.memory_limit),
                      format_bytes(*queue.max_memory_per_gpu), format_bytes(most));
      }
    }
    return {};
  }
};

const RoutingRule* route_for(const WorkloadSpec& spec, Priority priority, const Config& config) {
  const auto rule = std::ranges::find_if(config.routing, [&](const RoutingRule& each) {
    return priority < each.below && (each.projects.empty() || has(each.projects, spec.project));
  });
  return rule == config.routing.end() ? nullptr : &*rule;
}

/// In a week with no change of the clocks. Nothing if the queue never closes.
std::optional<Duration> longest_opening(QueueConfig queue) {
  queue.time_zone = "UTC";
  const OpeningHours hours = OpeningHours::of(queue).value_or(OpeningHours());
  std::optional<Duration> longest;
  for (TimePoint time; time < TimePoint(std::chrono::weeks(2));) {
    const std::optional<TimePoint> next = hours.next_change(time);
    if (!next) break;
    if (hours.is_open(time)) longest = std::max(longest.value_or(0s), *next - time);
    time = *next;
  }
  return longest;
}

Terms terms_in(const QueueConfig& queue, const WorkloadSpec& spec, const TypeDefaults& type) {
  const bool requeues = queue.at_window_end == WindowEnd::requeue;
  Terms terms{.category = type.category,
              .priority = spec.priority.value_or(queue.priority.value_or(type.priority)),
              .preemptible = requeues || spec.preemptible.value_or(type.preemptible),
              .pools = spec.pools.empty() ? queue.pools : spec.pools};
  if (queue.priority && terms.priority > *queue.priority) {
    terms.warnings.push_back(formatted("priority: {} is lowered to {}, the highest in queue {}",
                                       name_of(terms.priority), name_of(*queue.priority),
                                       queue.name));
    terms.priority = *queue.priority;
  }
  const auto opening = requeues && spec.time_limit ? longest_opening(queue) : std::nullopt;
  if (opening && spec.time_limit > opening) {
    terms.warnings.push_back(formatted(
        "timeLimit: {} is longer than the {} for which queue {} stays open; work that is still "
        "running then starts again at the next opening, so it should save checkpoints",
        in_hours(*spec.time_limit), in_hours(*opening), queue.name));
  }
  return terms;
}

/// A run that ignores TERM keeps its room, and spends, through its grace period.
Result<> check_grace_period(const WorkloadSpec& spec, const Terms& terms, const QueueConfig& queue,
                            const Config& config) {
  constexpr Duration longest = 10min;
  if (spec.grace_period <= longest) return {};
  std::string_view bound;
  for (const PoolConfig& pool : config.pools) {
    if (pool.price != Price{}) bound = "work on a server with prices";
  }
  if (queue.max_time) bound = "work in a queue with a maxTime";
  if (terms.preemptible) bound = "preemptible work";
  if (bound.empty()) return {};
  return fail_field("gracePeriod",
                    formatted("{} is over the {} that {} may have",
                              format_duration(*spec.grace_period), format_duration(longest), bound),
                    "shorten it, and save checkpoints as the work goes on");
}

}  // namespace

const QueueConfig* queue_for(const WorkloadSpec& spec, const Config& config,
                             const Organization& organization) {
  const QueueConfig* named =
      spec.queue.empty() ? config.queues.data() : queue_named(spec.queue, config);
  const Priority priority = spec.priority.value_or(organization.defaults_of(spec.type).priority);
  const RoutingRule* rule = route_for(spec, priority, config);
  return named == nullptr || rule == nullptr ? named : queue_named(rule->queue, config);
}

bool is_open_to(const QueueConfig& queue, const std::string& user, const std::string& project) {
  return (queue.users.empty() && queue.projects.empty()) || has(queue.users, user) ||
         has(queue.projects, project);
}

Result<Terms> apply_queue_rules(WorkloadSpec& spec, const std::string& user, const Config& config,
                                const Organization& organization) {
  const std::string& wanted = spec.queue.empty() ? config.queues[0].name : spec.queue;
  const QueueConfig* queue = TRY(find_named("queue", "queue", wanted, config.queues));
  TRY(settle_pools(spec, config));
  TRY(check_licenses(spec.resources.licenses, config.licenses));

  const TypeDefaults& type = organization.defaults_of(spec.type);
  const Priority priority = spec.priority.value_or(type.priority);
  const RoutingRule* rule = route_for(spec, priority, config);
  if (rule != nullptr) queue = TRY(find_named("queue", "queue", rule->queue, config.queues));

  const Applicant applicant{spec, user, config};
  if (Result<> allowed = applicant.check(*queue); !allowed) {
    std::string& hint = allowed.error().hint;
    if (rule != nullptr) {
      hint += formatted("; all work below priority {} goes to queue {}", name_of(*rule->below),
                        queue->name);
    } else if (const auto other = applicant.other_queue()) {
      hint = formatted("{}, or {}", *other, hint);
    }
    return fail(allowed.error());
  }

  Terms terms = terms_in(*queue, spec, type);
  TRY(check_grace_period(spec, terms, *queue, config));
  if (rule != nullptr && queue->name != wanted) {
    terms.warnings.insert(
        terms.warnings.begin(),
        formatted("queue: it goes to {} instead of {}, as all work below priority {} does; its "
                  "priority is {}",
                  queue->name, wanted, name_of(*rule->below), name_of(priority)));
  }
  spec.queue = queue->name;
  fill_queue_defaults(spec, *queue, config);
  return terms;
}

}  // namespace drover
