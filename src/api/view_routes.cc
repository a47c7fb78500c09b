// The routes that list and describe workloads.

#include <map>

#include "api/access.h"
#include "api/csv_reply.h"
#include "api/pods.h"
#include "api/reports.h"
#include "api/route.h"
#include "api/workload_csv.h"
#include "base/text.h"
#include "control/allotments.h"
#include "store/listing.h"

namespace drover::api {
namespace {

/// How often a long wait looks whether its client is still there.
constexpr Duration presence_interval = 500ms;

/// Reports are read this many at a time, so that no transaction is long.
constexpr std::size_t reports_at_once = 500;

Result<store::Page<std::int64_t>> matching_ids(const Call& call, store::Window window) {
  WorkloadQuery query{.search = call.text("search"),
                      .sort_by = call.text("sortBy"),
                      .sort_order = call.text("sortOrder"),
                      .deleted = TRY(call.flag("deleted"))};
  for (const auto& [name, value] : call.query) {
    if (name == "filterBy") query.filters.push_back(value);
  }
  const auto config = call.services.control.config();
  store::Circumstances circumstances;
  if (store::needs_allotments(query)) {
    circumstances.allotments = call.services.control.ask(
        [&](const control::State& state) { return control::allotments_of(state, *config); });
  }
  for (const PoolConfig& pool : config->pools) {
    if (pool.engine == EngineKind::slurm) circumstances.slurm_pools.push_back(pool.name);
  }
  return call.services.store.read([&](store::Database& database) {
    return store::list_workloads(database, query, window, now(), scope_of(call), circumstances);
  });
}

Result<> for_each_chunk(Call& call, const std::vector<std::int64_t>& ids,
                        const std::function<Result<>(std::vector<WorkloadReport>)>& use) {
  for (std::size_t first = 0; first < ids.size(); first += reports_at_once) {
    std::vector<Target> targets;
    for (std::size_t i = first; i < std::min(ids.size(), first + reports_at_once); ++i) {
      targets.push_back({ids[i]});
    }
    TRY(use(TRY(report_on(call, targets, Scripts::without))));
  }
  return {};
}

/// Written a chunk at a time, since a tree of ten thousand reports would be large.
Result<> list(Call& call) {
  const auto page = TRY(matching_ids(call, TRY(call.window(store::Window{}.limit))));
  std::string json;
  TRY(for_each_chunk(call, page.items, [&](const std::vector<WorkloadReport>& reports) -> Result<> {
    for (const WorkloadReport& report : reports)
      json += (json.empty() ? "" : ",") + to_json(report);
    return {};
  }));
  return call.reply(200, "application/json",
                    formatted("{{\"workloads\":[{}],\"total\":{}}}\n", json, page.total));
}

Result<> list_as_csv(Call& call) {
  const std::vector<std::string> columns = TRY(workload_columns(call.text("columns")));
  const auto page = TRY(matching_ids(call, TRY(call.window(INT64_MAX))));
  TRY(begin_csv(call, "workloads.csv", join(columns, ",")));
  TRY(for_each_chunk(call, page.items, [&](const std::vector<WorkloadReport>& reports) {
    std::string rows;
    for (const WorkloadReport& report : reports) rows += workload_row(report, columns);
    return call.exchange.write(rows);
  }));
  return call.exchange.finish();
}

Result<> get(Call& call) {
  return reply_with_workload(call, {call.subject.target()});
}

Result<> wait(Call& call) {
  using Clock = std::chrono::steady_clock;
  const Duration timeout = TRY(call.parameter<Duration>("timeout")).value_or(1min);
  const auto deadline = Clock::now() + timeout;
  const Target target = call.subject.target();
  control::Watchers::Watch watch(call.services.control.watchers(), target);
  while (!TRY(call.services.store.read(
      [&](store::Database& database) { return has_come_to_rest(database, target); }))) {
    const auto left = [&] { return std::chrono::ceil<Duration>(deadline - Clock::now()); };
    while (left() > 0ms && !watch.wait(std::min(left(), presence_interval))) {
      if (call.exchange.abandoned()) return fail(ErrorCode::Unavailable, "the server is stopping");
    }
    if (left() <= 0ms) break;
  }
  return get(call);
}

Result<store::Page<Event>> read_events(const Call& call, bool phases_only) {
  const store::Window window = TRY(call.window());
  return call.services.store.read([&](store::Database& database) {
    return store::list_events(database, call.subject.target(), {call.text("search"), phases_only},
                              window);
  });
}

Result<> events(Call& call) {
  auto [items, total] = TRY(read_events(call, false));
  return call.reply_json(to_value(EventList{std::move(items), total}));
}

Result<> history(Call& call) {
  auto [items, total] = TRY(read_events(call, true));
  return call.reply_json(to_value(History{std::move(items), total}));
}

Result<> pods(Call& call) {
  const store::Window window = TRY(call.window());
  const auto page = TRY(call.services.store.read([&](store::Database& database) {
    return store::list_pods(database, call.subject.target(), window);
  }));
  PodList found{.total = page.total};
  std::vector<PodReport> of_run;
  std::map<int, WorkloadSpec> specs;
  for (const auto& [run, rank] : page.items) {
    const int revision = run->revision;
    if (!specs.contains(revision)) {
      specs[revision] = TRY(call.services.store.read([&](store::Database& database) {
        return store::load_spec(database, call.subject.workload.id, revision);
      }));
    }
    if (of_run.empty() || rank == 0) {
      of_run = report_on_pods(call.subject.workload, *run, specs[revision]);
    }
    found.pods.push_back(of_run[rank]);
  }
  return call.reply_json(to_value(found));
}

Result<> runs(Call& call) {
  std::optional<Array> array = call.subject.workload.array;
  if (!array) {
    return fail(ErrorCode::Invalid,
                formatted("workload {} is not an array", call.subject.workload.id),
                "`drover pods` shows its attempts");
  }
  const store::Window window = TRY(call.window());
  const auto phase = TRY(call.parameter<Phase>("phase"));
  RunIds ids;
  const auto page = TRY(call.services.store.read([&](store::Database& database) {
    return load_subject(database, call.subject.target()).and_then([&](const Subject& fresh) {
      array = fresh.workload.array;
      ids = fresh.workload.run_ids();
      return store::list_runs(database, fresh.workload, phase, window);
    });
  }));
  RunList found{.total = page.total};
  for (const Run& run : page.items) {
    RunReport& report = found.runs.emplace_back(
        RunReport{run, array->index_at(run.position), ids.id_at(run.position), run.cost});
    for (const PodRecord& pod : run.pods) {
      if (!pod.host_name().empty()) report.hosts.push_back(pod.host_name());
    }
    if (!run.engine_id.empty()) report.engine_id = run.engine_id;
  }
  return call.reply_json(to_value(found));
}

}  // namespace

std::vector<Route> view_routes() {
  using enum Permission;
  const std::vector<Parameter> list_query{
      {"search", "string",
       "Text in the name, user, project, labels, images or command; or an id, or Slurm's"},
      {"filterBy", "string", "Such as phase==Running; may be repeated"},
      {"sortBy", "string", "A field; by default the newest is first"},
      {"sortOrder", "string", "asc or desc"},
      {"deleted", "boolean", "List the deleted workloads instead"}};
  const std::vector<Parameter> event_query{{"search", "string", "Text in the reason or message"}};
  return {
      Route("GET", "/api/v1/workloads", signed_in, list, "listWorkloads", "List workloads")
          .takes(list_query)
          .paged()
          .gives(json_of<WorkloadList>),
      Route("GET", "/api/v1/workloads.csv", signed_in, list_as_csv, "exportWorkloads",
            "List workloads as CSV")
          .takes(list_query)
          .takes({{"columns", "string", "Their names, joined by commas"}})
          .paged()
          .gives({"text/csv"}),
      Route("GET", "/api/v1/workloads/{id}", workload_viewer, get, "getWorkload",
            "Describe a workload or run")
          .gives(json_of<WorkloadReport>),
      Route("GET", "/api/v1/workloads/{id}/wait", workload_viewer, wait, "waitForWorkload",
            "Describe it once it has ended or stopped, or after the time-out")
          .takes({{"timeout", "string", "A duration; 1m by default"}})
          .gives(json_of<WorkloadReport>),
      Route("GET", "/api/v1/workloads/{id}/events", workload_viewer, events, "listEvents",
            "List its events")
          .takes(event_query)
          .paged()
          .gives(json_of<EventList>),
      Route("GET", "/api/v1/workloads/{id}/history", workload_viewer, history, "getHistory",
            "List its changes of phase")
          .takes(event_query)
          .paged()
          .gives(json_of<History>),
      Route("GET", "/api/v1/workloads/{id}/pods", workload_viewer, pods, "listPods",
            "List every attempt's pods")
          .paged()
          .gives(json_of<PodList>),
      Route("GET", "/api/v1/workloads/{id}/runs", workload_viewer, runs, "listRuns",
            "List an array's runs")
          .takes({{"phase", "string", "Only the runs in this phase"}})
          .paged()
          .gives(json_of<RunList>),
  };
}

}  // namespace drover::api
