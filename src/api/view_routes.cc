// The routes that list and describe workloads.

#include <array>
#include <map>

#include "api/access.h"
#include "api/pods.h"
#include "api/reports.h"
#include "api/route.h"
#include "base/text.h"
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
  return call.services.store.read([&](store::Database& database) {
    return store::list_workloads(database, query, window, now(), scope_of(call));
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

constexpr std::array csv_columns{
    "id",         "name",           "type",        "project",   "user",       "pool",
    "queue",      "priority",       "preemptible", "phase",     "reason",     "message",
    "exitCode",   "attempt",        "createdAt",   "startedAt", "finishedAt", "deletedAt",
    "runSeconds", "pendingSeconds", "cost",        "gpus",      "cpus",       "memory",
    "uuid",       "engine",         "engineId",    "external"};

/// These follow: what `drover simulate` needs besides, and what has been added since.
constexpr std::string_view request_columns =
    "timeLimitSeconds,runs,nodes,exclusive,gpuMemory,licenses,idleGpus";

std::vector<std::string> request_cells(const WorkloadReport& report) {
  const WorkloadSpec& spec = report.spec;
  std::vector<std::string> licenses;
  licenses.reserve(spec.resources.licenses.size());
  for (const auto& [name, count] : spec.resources.licenses) {
    licenses.push_back(formatted("{}={}", name, count));
  }
  return {spec.time_limit ? formatted("{}", std::chrono::duration<double>(*spec.time_limit).count())
                          : "",
          report.runs ? std::to_string(report.runs->total) : "",
          std::to_string(spec.pod_count()),
          spec.resources.exclusive ? "true" : "false",
          spec.resources.gpu_memory ? format_bytes(*spec.resources.gpu_memory) : "",
          csv_cell(join(licenses, ",")),
          report.idle_gpus ? std::to_string(*report.idle_gpus) : ""};
}

std::string csv_row(const WorkloadReport& report) {
  const Value fields = to_value(report);
  const Value& resources = *fields.find("resources");
  std::vector<std::string> cells;
  for (const char* column : csv_columns) {
    const Value* field = fields.find(column);
    cells.push_back(csv_cell((field == nullptr ? resources.find(column) : field)->text));
  }
  return formatted("{},{}\r\n", join(cells, ","), join(request_cells(report), ","));
}

Result<> list_as_csv(Call& call) {
  const auto page = TRY(matching_ids(call, TRY(call.window(INT64_MAX))));
  TRY(call.begin("text/csv; charset=utf-8",
                 {{"Content-Disposition", "attachment; filename=\"workloads.csv\""}}));
  TRY(call.exchange.write(formatted(
      "{},{}\r\n", join({csv_columns.begin(), csv_columns.end()}, ","), request_columns)));
  TRY(for_each_chunk(call, page.items, [&](const std::vector<WorkloadReport>& reports) {
    std::string rows;
    for (const WorkloadReport& report : reports) rows += csv_row(report);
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
       "Text in the name, user, project, labels or command; or an id, or Slurm's"},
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
