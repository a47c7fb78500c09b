#include "model/serving.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace drover {
namespace {

constexpr Duration shortest_timeout = 100ms;
constexpr Duration longest_time = 24h;
constexpr int most_requests = 100'000;
constexpr double largest_target = 1e9;
constexpr std::size_t longest_path = 2048;

std::string field_of(std::string_view key) {
  return formatted("serving.{}", key);
}

Result<> check_count(std::string_view key, std::optional<int> count, int least, int most,
                     std::string hint = "leave it out for the default") {
  if (!count || (*count >= least && *count <= most)) return {};
  return fail_field(field_of(key),
                    least == most ? formatted("it can only be {}", least)
                                  : formatted("it must be from {} to {}", least, most),
                    std::move(hint));
}

Result<> check_counts(const Serving& serving, const ServingRules& rules) {
  const int some = std::max(rules.min_replicas, 1);
  const std::string within = "keep it between minReplicas and maxReplicas, or leave it out";
  TRY(check_count("minReplicas", serving.min_replicas, 0, limits::replicas,
                  "give how many replicas always run; with 0 it scales to zero"));
  TRY(check_count("maxReplicas", serving.max_replicas, some, limits::replicas,
                  "give at least 1, and no fewer than minReplicas"));
  TRY(check_count("initialReplicas", serving.initial_replicas, rules.min_replicas,
                  rules.max_replicas, within));
  TRY(check_count("activationReplicas", serving.activation_replicas, some, rules.max_replicas,
                  within));
  TRY(check_count("concurrencyLimit", serving.concurrency_limit, 0, most_requests,
                  "give 0 for no limit"));
  TRY(check_count("maxWaiting", serving.max_waiting, 0, most_requests,
                  "give how many requests may wait for a replica"));
  return check_count("port", serving.port, 1, UINT16_MAX,
                     "leave it out, and each replica is given a free one as $PORT");
}

Result<> check_metric(const Serving& serving, const ServingRules& rules) {
  if (serving.target && !(*serving.target > 0 && *serving.target <= largest_target)) {
    return fail_field("serving.target", "it must be a number above 0, and at most 1000000000",
                      "give what each replica is to have: requests, requests a second, or "
                      "milliseconds");
  }
  TRY(check_count("targetPercentage", serving.target_percentage, 1, 100));
  if (!serving.metric) {
    const bool autoscales = rules.max_replicas > std::max(rules.min_replicas, 1);
    if (!autoscales && !serving.target && !serving.target_percentage) return {};
    return fail_field("serving.metric",
                      autoscales ? formatted("it needs one to choose between {} and {} replicas",
                                             rules.min_replicas, rules.max_replicas)
                                 : "a target needs a metric",
                      "give concurrency, throughput or latency, as in --metric concurrency "
                      "--target 8");
  }
  if (!serving.target) {
    return fail_field("serving.target",
                      formatted("the metric {} needs one", name_of(*serving.metric)),
                      "give what each replica is to have, as in --target 8");
  }
  if (serving.metric != ScalingMetric::latency) return {};
  if (serving.target_percentage) {
    return fail_field("serving.targetPercentage", "it is only for concurrency and throughput",
                      "remove it, and lower the target");
  }
  if (rules.min_replicas > 0) return {};
  return fail_field("serving.metric",
                    "latency cannot scale to zero, where there is none to measure",
                    "use concurrency or throughput, or give minReplicas 1");
}

Result<> check_times(const Serving& serving) {
  const std::tuple<std::string_view, std::optional<Duration>, Duration> times[] = {
      {"scaleDownDelay", serving.scale_down_delay, 0s},
      {"scaleToZeroAfter", serving.scale_to_zero_after, 0s},
      {"waitTimeout", serving.wait_timeout, shortest_timeout},
      {"requestTimeout", serving.request_timeout, shortest_timeout},
      {"drainTimeout", serving.drain_timeout, 0s},
      {"rolloutTimeout", serving.rollout_timeout, shortest_timeout}};
  for (const auto& [key, time, least] : times) {
    if (!time || (*time >= least && *time <= longest_time)) continue;
    return fail_field(field_of(key),
                      formatted("it must be from {} to {}", format_duration(least),
                                format_duration(longest_time)),
                      "leave it out for the default");
  }
  return {};
}

Result<> check_metrics_path(const std::string& path) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (path.empty() ||
      (path[0] == '/' && path.size() <= longest_path && std::ranges::all_of(path, is_visible))) {
    return {};
  }
  return fail_field("serving.metricsPath", quote(path) + " cannot be the path of a request",
                    "give one such as /v1/metrics, with %20 for a space");
}

Result<> check_other_fields(const WorkloadSpec& spec) {
  constexpr std::string_view restarts = "a replica is started again whenever it ends";
  const std::tuple<std::string_view, bool, std::string_view, std::string_view> fields[] = {
      {"array", spec.array.has_value(), "an inference workload has replicas instead",
       "give serving.minReplicas"},
      {"distributed", spec.distributed.has_value(), "in this version a replica is one pod",
       "remove it; serving.minReplicas gives several replicas"},
      {"batch", spec.batch.has_value(), "a job script cannot be an inference workload",
       "give its commands as the workload's command or script"},
      {"retries", spec.retries > 0, restarts, "remove it"},
      {"debugOnFailure", spec.debug_on_failure.has_value(), restarts,
       "remove it; `drover logs --previous` shows how the last one ended"},
      {"idleTimeout", spec.idle_timeout.has_value(), restarts, "remove it"},
      {"connections", !spec.connections.empty(), "its one connection is `serving`",
       "remove them; `drover port-forward` reaches any other port of a replica"}};
  for (const auto& [field, is_given, why, hint] : fields) {
    if (is_given) return fail_field(field, why, std::string(hint));
  }
  return {};
}

}  // namespace

Result<> check_serving(const WorkloadSpec& spec) {
  if (spec.type != WorkloadType::inference) {
    // An entry of the catalogue may still bring the type.
    if (!spec.serving || !spec.software.empty()) return {};
    return fail_field("serving", "only an inference workload has replicas",
                      "add --type inference, or remove it");
  }
  const Serving serving = spec.serving.value_or(Serving{});
  const ServingRules rules = serving_rules_of(spec);
  TRY(check_counts(serving, rules));
  TRY(check_metric(serving, rules));
  TRY(check_times(serving));
  TRY(check_metrics_path(serving.metrics_path));
  return check_other_fields(spec);
}

ServingRules serving_rules_of(const WorkloadSpec& spec) {
  const Serving given = spec.serving.value_or(Serving{});
  ServingRules rules;
  rules.min_replicas = given.min_replicas.value_or(1);
  const int some = std::max(rules.min_replicas, 1);
  rules.max_replicas = given.max_replicas.value_or(some);
  rules.initial_replicas = given.initial_replicas.value_or(some);
  rules.activation_replicas = given.activation_replicas.value_or(some);
  rules.metric = given.metric;
  rules.target = given.target.value_or(0) * given.target_percentage.value_or(100) / 100;
  rules.scale_down_delay = given.scale_down_delay.value_or(rules.scale_down_delay);
  rules.scale_to_zero_after = given.scale_to_zero_after.value_or(rules.scale_to_zero_after);
  if (given.concurrency_limit > 0) rules.concurrency_limit = given.concurrency_limit;
  rules.max_waiting = given.max_waiting.value_or(rules.max_waiting);
  rules.wait_timeout = given.wait_timeout.value_or(rules.wait_timeout);
  rules.request_timeout = given.request_timeout;
  rules.drain_timeout = given.drain_timeout.value_or(rules.drain_timeout);
  rules.rollout_timeout = given.rollout_timeout.value_or(rules.rollout_timeout);
  return rules;
}

WorkloadSpec with_settings_of(WorkloadSpec spec, const WorkloadSpec& settings) {
  const std::optional<int> port = spec.serving.value_or(Serving{}).port;
  spec.serving.emplace(settings.serving.value_or(Serving{})).port = port;
  spec.name = settings.name;
  spec.labels = settings.labels;
  spec.notify = settings.notify;
  spec.depends_on = settings.depends_on;
  spec.depends_on_any = settings.depends_on_any;
  spec.singleton = settings.singleton;
  spec.begin = settings.begin;
  return spec;
}

bool differ_only_in_settings(const WorkloadSpec& one, const WorkloadSpec& other) {
  return to_json(with_settings_of(one, other)) == to_json(with_settings_of(other, other));
}

std::optional<int> fixed_port_of(const WorkloadSpec& spec) {
  if (spec.serving && spec.serving->port) return spec.serving->port;
  const auto given = spec.env.find(std::string(port_variable));
  const auto port = given == spec.env.end() ? std::nullopt : parse_integer(given->second);
  if (port && *port > 0 && *port <= UINT16_MAX) return static_cast<int>(*port);
  return std::nullopt;
}

Array replica_slots(std::int64_t slots) {
  return Array::parse(formatted("0-{}", slots - 1)).value_or(Array());
}

bool is_wanted(const Workload& workload, std::int64_t position) {
  if (!workload.serving) return true;
  const std::vector<ReplicaSlot>& slots = workload.serving->slots;
  return position < std::ssize(slots) && slots[static_cast<std::size_t>(position)].is_wanted;
}

std::int64_t runs_wanted(const Workload& workload) {
  if (!workload.serving) return workload.run_count();
  return std::ranges::count(workload.serving->slots, true, &ReplicaSlot::is_wanted);
}

std::int64_t first_replica(const Workload& workload) {
  for (std::int64_t position = 0; position < workload.run_count(); ++position) {
    if (is_wanted(workload, position)) return position;
  }
  return 0;
}

bool is_dormant(const Workload& workload) {
  return workload.serving && !workload.untouched.stopped && runs_wanted(workload) == 0;
}

bool has_answered(const Workload& workload, const Run& run) {
  return workload.serving &&
         workload.serving->slots.at(static_cast<std::size_t>(run.position)).answered == run.attempt;
}

RunCounts counts_shown(const Workload& workload) {
  RunCounts counts = workload.runs;
  // A slot that is still stopping counts as running.
  std::int64_t spare = counts.total - runs_wanted(workload);
  counts.total -= spare;
  for (std::int64_t* count : {&counts.stopped, &counts.completed, &counts.failed}) {
    const std::int64_t taken = std::min(*count, spare);
    *count -= taken;
    spare -= taken;
  }
  return counts;
}

std::optional<ServingReport> serving_report_of(const Workload& workload,
                                               const std::vector<Run>& live) {
  if (!workload.serving) return std::nullopt;
  const ServingState& state = *workload.serving;
  const auto is_ready = [&](const Run& run) {
    return run.phase == Phase::Running && is_wanted(workload, run.position) &&
           has_answered(workload, run);
  };
  ServingReport report{.desired_replicas = state.desired,
                       .ready_replicas = static_cast<int>(std::ranges::count_if(live, is_ready)),
                       .revision = state.revision,
                       .dropped = state.dropped};
  if (state.rollout) report.rolling_out = state.rollout->revision;
  if (state.dropped) report.why_dropped = state.why_dropped;
  return report;
}

std::int64_t id_count(const WorkloadHeader& workload) {
  return has_replicas(workload) ? 1 : workload.run_count();
}

}  // namespace drover
