#include "cli/rollout.h"

#include <utility>

#include "base/text.h"
#include "cli/console.h"
#include "cli/display.h"
#include "cli/following.h"

namespace drover::cli {
namespace {

/// The revision that the update is about. One that only changes a setting joins any rollout.
int awaited_in(const WorkloadReport& updated) {
  const ServingReport serving = updated.serving.value_or(ServingReport{});
  // A revision that cannot be launched may be dropped before the reply is made.
  if (serving.dropped == updated.revision - 1) return updated.revision - 1;
  return serving.rolling_out.value_or(serving.revision);
}

}  // namespace

std::string update_text(const WorkloadReport& workload) {
  const std::string lead = formatted("{} has revision {}", workload.id, workload.revision);
  if (workload.sweep && workload.array) {
    const std::optional<std::int64_t> most = workload.array->parallel();
    return formatted("{}, with {}{}", lead, count_of(workload.array->size(), "run"),
                     most ? formatted(", at most {} at once", *most) : "");
  }
  if (!workload.serving) return lead + ", in force from its next attempt";
  const ServingReport& serving = *workload.serving;
  if (serving.rolling_out == workload.revision) {
    return formatted("{}, which rolls out; revision {} stays if it does not become ready", lead,
                     serving.revision);
  }
  if (awaited_in(workload) == serving.dropped)
    return formatted("{}. {}", lead, dropping_text(serving));
  return lead +
         (has_ended(workload.phase) ? ", in force once it is resumed" : ", in force at once");
}

std::string dropping_text(const ServingReport& serving) {
  return formatted("Revision {} was dropped, and revision {} stays. {}",
                   serving.dropped.value_or(0), serving.revision,
                   printable(serving.why_dropped.value_or("")));
}

Result<int> follow_rollout(client::Client& client, const client::WorkloadReply& updated,
                           bool as_json) {
  const int awaited = awaited_in(updated.value);
  const auto is_over = [&](const WorkloadReport& report) {
    return !report.serving || report.serving->rolling_out != awaited;
  };
  outlast_restarts(client);
  std::string said;
  const auto tell_until_over = [&](const WorkloadReport& report) {
    if (is_over(report)) return true;
    if (std::exchange(said, report.message) != report.message) note(printable(said));
    return false;
  };
  const client::WorkloadReply last = TRY(wait_until(client, updated, tell_until_over, 250ms));
  if (as_json) TRY(print_line(last.json));
  if (!last->serving) return 0;
  const ServingReport& serving = *last->serving;
  const bool has_rolled = !is_over(updated.value);
  if (serving.dropped == awaited) {
    note(dropping_text(serving));
  } else if (serving.revision != awaited) {
    note(formatted("a later update has overtaken revision {}", awaited));
  } else if (has_rolled && (is_settled(last.value) || last->phase == Phase::Stopping ||
                            last->phase == Phase::Deleting)) {
    note(formatted("{} is {}", last->id, standing_text(last.value)));
  } else {
    if (has_rolled && !as_json) TRY(print_line(formatted("Revision {} serves", awaited)));
    return 0;
  }
  return 1;
}

}  // namespace drover::cli
