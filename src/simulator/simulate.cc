#include "simulator/simulate.h"

#include <algorithm>

#include "base/text.h"
#include "simulator/figures.h"
#include "simulator/machines.h"
#include "simulator/replay.h"
#include "simulator/submission.h"

namespace drover::simulator {
namespace {

Result<Report> report_on_trace(const Trace& trace) {
  Report report{
      .resource = counted_resource(trace), .format = trace.format, .warnings = trace.warnings};
  std::vector<std::string> causes;
  for (const auto& [cause, count] : trace.skipped) {
    report.skipped += count;
    report.skipped_by_cause[name_of(cause)] = count;
    causes.push_back(formatted("{} {}", count, name_of(cause)));
  }
  if (!trace.jobs.empty()) return report;
  return fail(ErrorCode::Invalid,
              causes.empty() ? "the trace has no jobs"
                             : "the trace has no jobs, only skipped rows: " + join(causes, ", "),
              "give a period in which jobs ran and ended");
}

std::vector<Passage> submit_all(const std::vector<TraceJob>& jobs, Submission& submission) {
  std::vector<std::pair<TimePoint, std::size_t>> order;
  order.reserve(jobs.size());
  for (const TraceJob& job : jobs) order.emplace_back(job.submitted, order.size());
  std::ranges::sort(order);
  std::vector<Passage> passages;
  passages.reserve(jobs.size());
  for (const auto& entry : order) {
    passages.push_back(submission.submit(jobs[entry.second], std::ssize(passages) + 1));
  }
  return passages;
}

void warn_of_fates(const std::vector<Passage>& passages, std::vector<std::string>& warnings) {
  const auto warn = [&](Fate fate, std::string_view text) {
    const auto first = std::ranges::find(passages, fate, &Passage::fate);
    if (first == passages.end()) return;
    warnings.push_back(
        formatted("the figures leave out {} (the first is {}) {}",
                  count_of(std::ranges::count(passages, fate, &Passage::fate), "job"),
                  printable(first->name), text));
  };
  warn(Fate::too_large, "that the nodes could never hold");
  warn(Fate::never_started, "that never started; look for a quota or limit that is too small");
  warn(Fate::never_finished, "that never got to finish; --checkpoint-interval may help");
}

}  // namespace

Result<Simulation> simulate(Trace trace, Setup setup) {
  Report report = TRY(report_on_trace(trace));
  report.policy = setup.config.scheduling.policy;
  report.pools = TRY(size_pools(trace, setup));
  setup.organization = with_tenants(setup, report.pools[0], report.resource);

  Submission submission(setup, report.pools, trace.format, report.resource);
  std::vector<Passage> passages = submit_all(trace.jobs, submission);
  trace = {};
  std::ranges::move(submission.warnings(), std::back_inserter(report.warnings));

  ReplayRules rules{.resource = report.resource,
                    .grace_period = setup.grace_period,
                    .checkpoint_interval = setup.checkpoint_interval};
  std::vector<Node> nodes = nodes_of(report.pools, setup.config);
  for (const Node& node : nodes) rules.capacity += amount_in(node.capacity(), report.resource);
  for (const PoolConfig& pool : setup.config.pools) {
    rules.min_run_time = std::max(rules.min_run_time, pool.min_run_time);
  }

  scheduler::Scheduler scheduler;
  scheduler.set_time(passages.front().job.since);
  scheduler.configure(setup.config, setup.organization);
  scheduler.set_nodes(std::move(nodes));
  std::map<scheduler::Request, bool> is_too_large;
  for (Passage& passage : passages) {
    if (passage.fate == Fate::refused) continue;
    const auto [known, is_new] = is_too_large.try_emplace(passage.job.request);
    if (is_new) known->second = scheduler.never_fits(passage.job).has_value();
    if (known->second) passage.fate = Fate::too_large;
  }
  const ReplayTotals totals = TRY(replay(std::move(scheduler), passages, rules));

  sum_up(passages, report);
  warn_of_fates(passages, report.warnings);
  report.span_seconds = in_seconds(totals.span);
  if (const double offered = use_of(rules.capacity, totals.span); offered > 0) {
    double used = 0;
    for (const Passage& passage : passages) used += use_of(passage.amount, passage.ran);
    report.utilization = std::min(1.0, used / offered);  // Rounding may take it over.
    report.idle_while_waiting = totals.idle_while_waiting / offered;
  }
  return Simulation{std::move(report), std::move(passages)};
}

}  // namespace drover::simulator
