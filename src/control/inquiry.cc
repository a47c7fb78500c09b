#include "control/inquiry.h"

#include <utility>

#include "base/text.h"
#include "control/quote.h"
#include "scheduler/forecast.h"

namespace drover::control {
namespace {

/// A look at all of a long queue takes many more.
constexpr int most_passes = 4;

/// A shared pool would take every run of the largest array, and the first few tell as much.
constexpr std::int64_t most_runs_handed_over = 64;

/// One for each workload; those that hold most come first.
std::vector<HolderReport> report_on(const scheduler::World& world,
                                    const std::vector<scheduler::Ticket>& tickets) {
  std::map<std::int64_t, std::pair<HolderReport, TimePoint>> by_job;
  for (const scheduler::Ticket ticket : tickets) {
    const scheduler::Holder& holder = world.holders()[ticket];
    if (holder.stage == scheduler::Holder::Stage::promised) continue;
    const scheduler::User& user = world.users()[holder.traits.user];
    const HolderReport first{
        .id = holder.job, .project = user.project, .user = user.name, .runs = 0};
    auto& [report, end] = by_job.try_emplace(holder.job, first, holder.end).first->second;
    ++report.runs;
    report.resources += scheduler::to_resources(holder.amount);
    end = std::max(end, holder.end);
  }
  std::vector<HolderReport> reports;
  for (auto& [job, entry] : by_job) {
    if (entry.second != scheduler::never) entry.first.ends_by = entry.second;
    reports.push_back(std::move(entry.first));
  }
  std::ranges::sort(reports, [](const HolderReport& a, const HolderReport& b) {
    return std::tie(b.resources, a.id) < std::tie(a.resources, b.id);
  });
  return reports;
}

/// Why it takes no room from other projects; nothing where there are none.
std::string describe_standing(const scheduler::World& world, const scheduler::Job& job,
                              const std::string& pool) {
  using scheduler::Right;
  const scheduler::Accounts& accounts = world.accounts();
  if (accounts.projects().size() == 1 || world.is_easy()) return "";
  const scheduler::Line& line = world.backlog().lines()[world.backlog().find(job.id)->line];
  const scheduler::Option& option =
      *std::ranges::find(line.options, world.cluster().find_pool(pool), &scheduler::Option::pool);
  const bool has_gpus = option.amount[scheduler::of_gpus] > 0;
  const std::size_t resource = has_gpus ? scheduler::of_gpus : scheduler::of_cpus;
  const scheduler::Account& account =
      accounts.projects()[line.traits.project].accounts[option.pool];
  const auto quota = account.quota[resource];
  const Right right =
      accounts.right_to(line.traits.project, option.pool, option.amount, option.amount);
  return formatted(
      ". Project {} holds {}, with {} and a fair share of {}: {}", job.project,
      amount_of({account.used[resource]}, has_gpus ? "GPU" : "CPU"),
      quota ? "a quota of " + format_milli({*quota}) : "no quota",
      format_milli({account.share[resource]}),
      right == Right::borrowed
          ? "this would be borrowed, so it takes nothing from other projects"
          : "this is within its rights, but too little of what others hold may be preempted");
}

}  // namespace

bool keep_to_free_pools(const Inquiry& inquiry, const WorkloadHeader& header, const Config& config,
                        scheduler::Job& job) {
  if (inquiry.has_credit) return true;
  Quote quote = quote_for(header, config, inquiry.scheduler.world().cluster());
  if (quote.needs_credit()) return false;
  if (quote.hourly > Money{}) job.request.pools = std::move(quote.free_pools);
  return true;
}

Rehearsal rehearse(scheduler::Scheduler scheduler, const scheduler::Job& job, std::int64_t runs) {
  Rehearsal rehearsal{std::move(scheduler)};
  const scheduler::World& world = rehearsal.after.world();
  for (const std::size_t pool : world.cluster().pools_for(job.request)) {
    if (world.cluster().pools()[pool].is_shared) runs = std::min(runs, most_runs_handed_over);
  }
  rehearsal.after.set_demand(job, runs);
  const auto note_start_beside = [&](scheduler::Ticket ticket) {
    const scheduler::Pool& pool = world.cluster().pools()[*world.holders()[ticket].pool];
    if (!std::exchange(rehearsal.starts, true) && pool.is_shared) rehearsal.shared_pool = pool.name;
  };
  int passes = 0;
  do {
    const scheduler::Decisions decisions = rehearsal.after.decide();
    for (const scheduler::Start& start : decisions.starts) {
      if (start.job == job.id) note_start_beside(start.ticket);
    }
    for (const scheduler::Eviction& eviction : decisions.evictions) {
      if (eviction.for_job != job.id) continue;
      rehearsal.victims.push_back(eviction.ticket);
      note_start_beside(eviction.ticket);
    }
  } while (++passes < most_passes && rehearsal.after.next_wake() == world.now());
  if (!rehearsal.starts) rehearsal.obstacle = rehearsal.after.explain(job.id);
  return rehearsal;
}

std::optional<scheduler::Obstacle> answer(const Inquiry& inquiry, WaitReport& report) {
  const scheduler::Job& job = inquiry.job;
  report.project = job.project;
  report.queue = job.queue;
  report.priority = job.priority;
  report.preemptible = job.preemptible;
  std::ranges::copy(inquiry.warnings, std::back_inserter(report.warnings));
  if (inquiry.gate) {
    report.reason = inquiry.gate->reason;
    report.message = inquiry.gate->message;
    report.expected_start = inquiry.gate->expected_start;
    if (report.reason == Reason::BeginTime && report.expected_start &&
        !inquiry.gate->is_handed_over) {
      report.expected_start =
          scheduler::forecast_arrival(inquiry.scheduler, job, *report.expected_start);
    }
    return std::nullopt;
  }

  Rehearsal rehearsal = rehearse(inquiry.scheduler, job, inquiry.runs);
  const scheduler::World& world = rehearsal.after.world();
  if (rehearsal.starts) {
    report.preempts = report_on(inquiry.scheduler.world(), rehearsal.victims);
    if (!rehearsal.shared_pool.empty()) {
      report.reason = Reason::EngineQueue;
      report.message = formatted("It goes to shared pool {}, whose cluster decides when it starts",
                                 rehearsal.shared_pool);
      return std::nullopt;
    }
    report.starts_now = true;
    report.expected_start = world.now();
    report.message = rehearsal.victims.empty()
                         ? "There is room for it now"
                         : formatted("There is room for it once it has preempted {}",
                                     count_of(std::ssize(rehearsal.victims), "run"));
    return std::nullopt;
  }

  std::vector<scheduler::Ticket> holders;
  scheduler::Obstacle obstacle = *rehearsal.after.explain(job.id, &holders);
  const Explanation explanation = explain_obstacle(job, obstacle, inquiry.last_setback);
  report.reason = explanation.reason;
  report.message = explanation.message;
  if (const auto* shortage = std::get_if<scheduler::NotFree>(&obstacle)) {
    report.message += describe_standing(world, job, shortage->pool);
  }
  if (const auto until = rehearsal.after.passable_until(job.id)) {
    report.message += formatted(
        ". Later work that is shorter, or whose user has had less, may go ahead of it until {}",
        format_time(*until));
  }
  if (inquiry.runs > 1) report.message.insert(0, formatted("{} runs wait. ", inquiry.runs));
  report.starts_now = explanation.reason == Reason::Preempting;
  (report.starts_now ? report.preempts : report.holders) = report_on(world, holders);
  report.reserved_start = rehearsal.after.reserved_start(job.id);
  const scheduler::Forecast ahead = scheduler::forecast(std::move(rehearsal.after), job.id);
  const auto start = ahead.starts.find(job.id);
  report.expected_start = start == ahead.starts.end() ? report.reserved_start : start->second;
  return obstacle;
}

}  // namespace drover::control
