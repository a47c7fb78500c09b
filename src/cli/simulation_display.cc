#include "cli/simulation_display.h"

#include "base/text.h"
#include "cli/display.h"

namespace drover::cli {
namespace {

std::string percent(double part) {
  return formatted("{:.1f}%", 100 * part);
}

std::string hours(double amount) {
  return formatted("{:.{}f}", amount, amount > 0 && amount < 100 ? 2 : 0);
}

std::string causes_text(const std::map<std::string, std::int64_t>& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [cause, count] : counts) parts.push_back(formatted("{} {}", count, cause));
  return join(parts, ", ");
}

std::string cluster_text(const std::vector<simulator::PoolSize>& pools) {
  std::vector<std::string> parts;
  for (const simulator::PoolSize& pool : pools) {
    std::vector<std::string> sizes;
    if (pool.gpus > 0) sizes.push_back(count_of(pool.gpus, "GPU"));
    if (pool.cpus) sizes.push_back(amount_of(*pool.cpus, "CPU"));
    if (pool.memory) sizes.push_back(format_bytes_roughly(*pool.memory));
    parts.push_back(formatted("{}{} of {}", pools.size() > 1 ? pool.name + ": " : "",
                              count_of(pool.nodes, "node"),
                              sizes.empty() ? "no GPUs" : join(sizes, ", ")));
  }
  return join(parts, "; ");
}

Result<> print_projects(const std::vector<simulator::ProjectFigures>& projects) {
  Table table({"PROJECT", "JOBS", "SHARE", "MEAN_WAIT", "P95_WAIT", "MAX_WAIT", "SLOWDOWN",
               "PREEMPTIONS", "LOST_HOURS", "NOT_RUN"});
  for (const simulator::ProjectFigures& project : projects) {
    const auto if_any_ran = [&](const std::string& text) { return project.jobs > 0 ? text : ""; };
    table.add({project.name, std::to_string(project.jobs), percent(project.share),
               if_any_ran(rough_seconds(project.mean_wait_seconds)),
               if_any_ran(rough_seconds(project.p95_wait_seconds)),
               if_any_ran(rough_seconds(project.max_wait_seconds)),
               if_any_ran(formatted("{:.2f}", project.mean_bounded_slowdown)),
               std::to_string(project.preemptions), hours(project.lost_hours),
               std::to_string(project.not_run)});
  }
  TRY(print("\n"));
  return table.print();
}

}  // namespace

Result<> print_simulation(const simulator::Report& report) {
  const std::string_view unit = report.resource == simulator::Resource::gpus ? "GPU" : "CPU";
  const auto if_any_ran = [&](const std::string& text) { return report.jobs > 0 ? text : ""; };
  std::string jobs = formatted("{} in {}", report.jobs, rough_seconds(report.span_seconds));
  if (report.timed_out > 0) jobs += formatted("; {} ended by a time limit", report.timed_out);
  std::string preemptions = std::to_string(report.preemptions);
  if (report.preemptions > 0) {
    preemptions += formatted(", which lost {} of {} {}-hours", hours(report.lost_hours),
                             hours(report.used_hours), unit);
  }
  TRY(print_facts({
      {"Format", name_of(report.format)},
      {"Cluster", cluster_text(report.pools)},
      {"Policy", name_of(report.policy)},
      {"Jobs", jobs},
      {"Not run", {causes_text(report.not_run_by_cause), Style::red}},
      {"Skipped rows", causes_text(report.skipped_by_cause)},
      {"Wait",
       if_any_ran(formatted(
           "mean {}, median {}, p95 {}, longest {}", rough_seconds(report.mean_wait_seconds),
           rough_seconds(report.median_wait_seconds), rough_seconds(report.p95_wait_seconds),
           rough_seconds(report.max_wait_seconds)))},
      {"Slowdown", if_any_ran(formatted("{:.2f} (mean, bounded)", report.mean_bounded_slowdown))},
      {"Utilisation", formatted("{} of {}s; {} idle while jobs waited", percent(report.utilization),
                                unit, percent(report.idle_while_waiting))},
      {"Preemptions", preemptions},
  }));
  return report.projects.size() > 1 ? print_projects(report.projects) : Result<>();
}

}  // namespace drover::cli
