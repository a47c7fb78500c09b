#include "simulator/figures.h"

#include <algorithm>

#include "base/text.h"

namespace drover::simulator {
namespace {

using Group = std::vector<const Passage*>;

/// Keeps very short jobs from swamping the mean.
constexpr Duration slowdown_bound = 10s;
constexpr double seconds_in_hour = 3600;

double bounded_slowdown(const Passage& passage) {
  return std::max(1.0, in_seconds(*passage.ended - passage.job.since) /
                           in_seconds(std::max(passage.work, slowdown_bound)));
}

Figures figures_of(const Group& group) {
  Figures figures;
  std::vector<double> waits;
  for (const Passage* passage : group) {
    figures.preemptions += passage->preemptions;
    figures.used_hours += use_of(passage->amount, passage->ran);
    figures.lost_hours += use_of(passage->amount, passage->lost);
    if (!passage->ended) continue;
    figures.mean_wait_seconds += waits.emplace_back(in_seconds(passage->waited));
    figures.mean_bounded_slowdown += bounded_slowdown(*passage);
  }
  figures.used_hours /= seconds_in_hour;
  figures.lost_hours /= seconds_in_hour;
  figures.jobs = std::ssize(waits);
  figures.not_run = std::ssize(group) - figures.jobs;
  if (waits.empty()) return figures;

  figures.mean_wait_seconds /= static_cast<double>(waits.size());
  figures.mean_bounded_slowdown /= static_cast<double>(waits.size());
  std::ranges::sort(waits);
  const auto percentile = [&](std::size_t rank) { return waits[(waits.size() * rank - 1) / 100]; };
  figures.median_wait_seconds = percentile(50);
  figures.p95_wait_seconds = percentile(95);
  figures.max_wait_seconds = waits.back();
  return figures;
}

std::string row_of(const Passage& passage) {
  const scheduler::Job& job = passage.job;
  const scheduler::Request& request = job.request;
  const auto time = [](std::optional<TimePoint> at) { return at ? format_time(*at) : ""; };
  const auto if_ended = [&](double number) { return passage.ended ? formatted("{}", number) : ""; };
  return join(
      {csv_cell(passage.name), csv_cell(job.project), csv_cell(job.user), csv_cell(job.queue),
       name_of(job.priority), job.preemptible ? "true" : "false", std::to_string(request.pods),
       format_milli({request.pods * request.gpus.cards * request.gpus.share.count}),
       format_milli({request.pods * request.cpus.count}), name_of(passage.fate), time(job.since),
       time(passage.started), time(passage.ended), if_ended(in_seconds(passage.waited)),
       formatted("{}", in_seconds(passage.work)),
       if_ended(passage.ended ? bounded_slowdown(passage) : 0), std::to_string(passage.preemptions),
       formatted("{}", in_seconds(passage.lost))},
      ",");
}

}  // namespace

void sum_up(const std::vector<Passage>& passages, Report& report) {
  Group all;
  std::map<std::string, Group> projects;
  for (const Passage& passage : passages) {
    all.push_back(&passage);
    projects[passage.job.project].push_back(&passage);
    if (passage.fate == Fate::time_limit) ++report.timed_out;
    if (!passage.ended) ++report.not_run_by_cause[name_of(passage.fate)];
  }
  static_cast<Figures&>(report) = figures_of(all);
  for (const auto& [name, group] : projects) {
    const Figures figures = figures_of(group);
    report.projects.push_back(
        {figures, name, report.used_hours > 0 ? figures.used_hours / report.used_hours : 0});
  }
}

std::string jobs_as_csv(const std::vector<Passage>& passages) {
  std::string text =
      "id,project,user,queue,priority,preemptible,pods,gpus,cpus,outcome,submittedAt,startedAt,"
      "finishedAt,waitSeconds,runSeconds,boundedSlowdown,preemptions,lostSeconds\n";
  for (const Passage& passage : passages) text += row_of(passage) + '\n';
  return text;
}

}  // namespace drover::simulator
