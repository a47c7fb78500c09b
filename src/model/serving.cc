#include "model/serving.h"

#include <algorithm>
#include <tuple>

namespace drover {
namespace {

Result<> check_replicas(const Serving& serving) {
  const int least = serving.min_replicas.value_or(1);
  if (least == 0) {
    return fail_field("serving.minReplicas", "this version of Drover cannot scale to zero",
                      "give 1 or more; `drover stop` stops all replicas", ErrorCode::Unsupported);
  }
  if (least < 0 || least > limits::replicas) {
    return fail_field("serving.minReplicas", formatted("it must be from 1 to {}", limits::replicas),
                      "give how many replicas are to run");
  }
  if (serving.max_replicas.value_or(least) == least) return {};
  return fail_field("serving.maxReplicas",
                    formatted("this version of Drover cannot autoscale, so it must be {}, as "
                              "minReplicas is",
                              least),
                    "leave it out; `drover update --replicas` changes their number",
                    ErrorCode::Unsupported);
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
      {"connections", !spec.connections.empty(),
       "in this version the gateway does not lead to replicas",
       "remove them; `drover port-forward W serving` reaches one"}};
  for (const auto& [field, is_given, why, hint] : fields) {
    if (is_given) return fail_field(field, why, std::string(hint));
  }
  return {};
}

}  // namespace

Result<> check_serving(const WorkloadSpec& spec) {
  if (spec.type != WorkloadType::inference) {
    if (!spec.serving) return {};
    return fail_field("serving", "only an inference workload has replicas",
                      "add --type inference, or remove it");
  }
  const Serving serving = spec.serving.value_or(Serving{});
  TRY(check_replicas(serving));
  if (serving.port && (*serving.port < 1 || *serving.port > UINT16_MAX)) {
    return fail_field("serving.port", "it must be from 1 to 65535",
                      "leave it out, and each replica is given a free one as $PORT");
  }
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

int replicas_of(const WorkloadSpec& spec) {
  return spec.serving ? spec.serving->min_replicas.value_or(1) : 1;
}

bool differ_only_in_replicas(WorkloadSpec one, WorkloadSpec other) {
  if (replicas_of(one) == replicas_of(other)) return false;
  for (WorkloadSpec* spec : {&one, &other}) {
    spec->serving = Serving{.port = spec->serving ? spec->serving->port : std::nullopt};
  }
  return to_json(one) == to_json(other);
}

Array replica_slots(std::int64_t slots, std::int64_t wanted) {
  return Array::parse(formatted("0-{}%{}", slots - 1, wanted)).value_or(Array());
}

std::int64_t runs_wanted(const WorkloadHeader& workload) {
  if (!has_replicas(workload) || !workload.array) return workload.run_count();
  return workload.array->parallel().value_or(0);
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

std::int64_t id_count(const WorkloadHeader& workload) {
  return has_replicas(workload) ? 1 : workload.run_count();
}

}  // namespace drover
