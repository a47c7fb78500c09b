#include "model/idle_gpus.h"

#include <algorithm>

#include "base/text.h"

namespace drover {

Result<> check_idle_gpu_rule(const IdleGpuRule& rule) {
  if (rule.after == 0ms) {
    return fail_field("idleGpus.after", "the rule needs a time of at least 1s",
                      "give how long GPUs may be idle, as in --idle-gpus-after 1h");
  }
  if (rule.after < 1s) return fail_field("idleGpus.after", "it must be at least 1s", "give more");
  if (rule.warn_before && (*rule.warn_before <= 0ms || *rule.warn_before >= rule.after)) {
    return fail_field("idleGpus.warnBefore",
                      formatted("{} is not between zero and {}, for which GPUs may be idle",
                                format_duration(*rule.warn_before), format_duration(rule.after)),
                      "give such a time with --idle-gpus-warn-before, or `none` for the default");
  }
  if (std::ranges::count(rule.types, WorkloadType::inference) > 0) {
    return fail_field("idleGpus.types", "a model server is idle whenever it waits for requests",
                      "leave inference out; with --min-replicas 0 it frees its GPUs by itself");
  }
  return {};
}

Duration notice_period_of(const IdleGpuRule& rule) {
  return rule.warn_before.value_or(std::min<Duration>(5min, rule.after / 2));
}

bool applies_to(const IdleGpuRule& rule, WorkloadType type) {
  return type != WorkloadType::inference &&
         (rule.types.empty() || std::ranges::count(rule.types, type) > 0);
}

std::string describe(const IdleGpuRule& rule) {
  std::vector<std::string> types;
  types.reserve(rule.types.size());
  for (const WorkloadType type : rule.types) types.push_back(name_of(type));
  return formatted("{} after {}, with a warning {} before{}", name_of(rule.action),
                   format_duration(rule.after), format_duration(notice_period_of(rule)),
                   types.empty() ? "" : "; only " + join(types, ", "));
}

}  // namespace drover
