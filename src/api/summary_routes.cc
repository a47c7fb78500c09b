// How many workloads there are, and who holds and waits for what.

#include <algorithm>
#include <map>

#include "api/access.h"
#include "api/census.h"
#include "api/route.h"
#include "control/allotments.h"

namespace drover::api {
namespace {

/// Sums up by project, by user and over all.
class Sums {
 public:
  void add(const std::string& project, const std::string& user, const Occupancy& part) {
    for (Occupancy* sum : {&all_, &projects_[project], &users_[user]}) {
      sum->running_runs += part.running_runs;
      sum->pending_runs += part.pending_runs;
      sum->allocated += part.allocated;
      store::add_times(sum->pending, part.pending, 1);
    }
  }

  [[nodiscard]] SummaryReport report() const {
    SummaryReport report{all_};
    report.projects = ranked(projects_);
    report.users = ranked(users_);
    return report;
  }

 private:
  static std::vector<NamedOccupancy> ranked(const std::map<std::string, Occupancy>& sums) {
    std::vector<NamedOccupancy> all;
    all.reserve(sums.size());
    for (const auto& [name, sum] : sums) all.push_back({sum, name});
    std::ranges::sort(all, [](const NamedOccupancy& a, const NamedOccupancy& b) {
      return std::tie(b.allocated, b.pending, a.name) < std::tie(a.allocated, a.pending, b.name);
    });
    return all;
  }

  Occupancy all_;
  std::map<std::string, Occupancy> projects_;
  std::map<std::string, Occupancy> users_;
};

Result<> summary(Call& call) {
  const store::Scope scope = scope_of(call);
  const auto config = call.services.control.config();
  Sums sums = call.services.control.ask([&](const control::State& state) {
    Sums held;
    for (const auto& [id, allotment] : control::allotments_of(state, *config)) {
      const Workload& workload = state.live_workloads().at(id).record();
      if (!scope.has(workload)) continue;
      held.add(workload.project, workload.user,
               {.running_runs = allotment.runs, .allocated = allotment.resources});
    }
    return held;
  });

  std::map<Phase, std::int64_t> phases;
  const auto counts = TRY(call.services.census.get(call.services.store));
  for (const auto& [owner, count] : *counts) {
    const auto& [project, user] = owner;
    if (!scope.has({.project = project, .user = user})) continue;
    for (const auto& [phase, workloads] : count.phases) phases[phase] += workloads;
    if (count.pending_runs == 0) continue;
    sums.add(project, user, {.pending_runs = count.pending_runs, .pending = count.pending});
  }

  SummaryReport report = sums.report();
  report.phases.reserve(phases.size());
  for (const auto& [phase, workloads] : phases) {
    report.phases.push_back({phase, workloads});
    report.workloads += workloads;
  }
  return call.reply_json(to_value(report));
}

}  // namespace

std::vector<Route> summary_routes() {
  return {Route("GET", "/api/v1/summary", Permission::signed_in, summary, "getSummary",
                "Count the workloads, and what each project and user holds and waits for")
              .gives(json_of<SummaryReport>)};
}

}  // namespace drover::api
