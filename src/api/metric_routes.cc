// The routes of a workload's charts, and of what all workloads use now.

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "api/access.h"
#include "api/charted.h"
#include "base/text.h"
#include "monitor/monitor.h"

namespace drover::api {
namespace {

/// Steps are counted in milliseconds, and times far from ours cannot be written.
constexpr TimePoint earliest{};
constexpr TimePoint latest = earliest + 2 * longest_duration;

/// A parameter that may be repeated, or have commas.
std::vector<std::string> list_of(const Call& call, std::string_view name) {
  std::vector<std::string> items;
  for (const auto& [key, value] : call.query) {
    if (key != name) continue;
    for (const std::string_view item : split(value, ',')) {
      if (!trim(item).empty()) items.emplace_back(trim(item));
    }
  }
  return items;
}

Result<std::optional<TimePoint>> time_of(const Call& call, std::string_view name) {
  const auto time = TRY(call.parameter<TimePoint>(name));
  if (!time || (*time >= earliest && *time <= latest)) return time;
  return fail_field(name, quote(call.text(name)) + " is out of range",
                    "give a time from 1970 to 2169");
}

Result<telemetry::Period> range_of(const Call& call, const telemetry::Charted& charted) {
  const auto start = TRY(time_of(call, "start"));
  const auto end = TRY(time_of(call, "end"));
  const auto since = TRY(call.parameter<Duration>("since"));
  if (since && (start || *since <= 0ms)) {
    return fail_field("since", start ? "it cannot go with start" : "it is no time at all",
                      start ? "give one of the two" : "give a duration such as 15m");
  }
  if (start && end && *start >= *end) {
    return fail_field("end", formatted("{} is not after the start", format_time(*end)),
                      formatted("give a time after {}", format_time(*start)));
  }
  const TimePoint moment = now();
  if (start > moment) {
    return fail_field("start", quote(call.text("start")) + " is in the future",
                      formatted("it is {} on the server", format_time(moment)));
  }
  // The last readings are stamped a little after the end.
  TimePoint until = end.value_or(since ? moment : std::min(moment, charted.life.until + 1s));
  if (since) return telemetry::Period{std::max(earliest, until - *since), until + 1ms};
  TimePoint from = start.value_or(charted.life.from);
  if (from >= until && start) until = std::max(moment, from + 1ms);
  if (from >= until) from = until - 1s;
  return telemetry::Period{from, until};
}

Result<telemetry::Steps> steps_of(const Call& call, telemetry::Period range, Duration interval) {
  const auto asked =
      TRY(call.parameter<std::int64_t>("numberOfSamples")).value_or(usual_sample_count);
  if (asked < 1 || asked > largest_sample_count) {
    return fail_field("numberOfSamples", formatted("{} is out of range", asked),
                      formatted("give 1 to {}", largest_sample_count));
  }
  const auto most = std::clamp<std::int64_t>((range.until - range.from) / interval, 1, asked);
  return call.services.series.steps_for(range.from, range.until, static_cast<std::size_t>(most));
}

/// A measurement at a time, since a tree of all their values would be large.
std::string json_of_report(MetricsReport report) {
  const std::vector<Measurement> measurements = std::exchange(report.measurements, {});
  Value rest = to_value(report);
  rest.erase("measurements");
  std::string json = write_json(rest);
  json.back() = ',';
  json += R"("measurements":[)";
  for (const Measurement& measurement : measurements) {
    if (json.back() != '[') json += ',';
    json += to_json(measurement);
  }
  return json + "]}\n";
}

Result<> metrics(Call& call) {
  const Workload& workload = call.subject.workload;
  MetricsReport report{call.subject.reference(), workload.name, workload.phase,
                       call.text("element")};
  if (report.element.empty()) report.element = "workload";
  if (const auto position = call.subject.position) {
    report.phase = TRY(call.services.store.read([&](store::Database& database) {
                     return store::current_run(database, workload, *position);
                   })).phase;
  }
  const telemetry::Charted charted = TRY(find_charted(call, report.element, report.warnings));
  report.views = telemetry::views_of(charted);

  std::vector<std::string> views = list_of(call, "view");
  const std::vector<std::string> types = list_of(call, "metricType");
  if (views.empty() && types.empty()) {
    for (const MetricView& view : report.views) {
      if (view.applies) views.push_back(view.name);
    }
  }
  const auto plans = TRY(telemetry::choose_charts(views, types));
  const telemetry::Period range = TRY(range_of(call, charted));
  const telemetry::Steps steps = TRY(steps_of(call, range, charted.interval));
  report.start = steps.start;
  report.end = range.until;
  report.step_seconds = std::chrono::duration<double>(steps.step).count();

  const auto read = [&](auto names, const auto& is_wanted, const auto& over, const auto& take) {
    Result<> done = call.services.series.read(workload.id, names, is_wanted, over, take);
    // Then each chart says so.
    return charted.store_problem.empty() ? done : Result<>();
  };
  TRY(telemetry::make_charts(charted, plans, steps, read, report));
  return call.reply(200, "application/json", json_of_report(std::move(report)));
}

template <class T>
void add_to(std::optional<T>& sum, const std::optional<T>& amount) {
  if (amount) sum = sum.value_or(T{}) + *amount;
}

void round_off(std::optional<double>& figure) {
  if (figure) figure = std::round(*figure * 1000) / 1000;
}

/// Adds a pod's sample. The utilisation is left as a sum over `cards`.
void add_sample(const protocol::Sample& sample, const Placement& pod, TopEntry& entry, int& cards) {
  add_to(entry.cpus, sample.cpus);
  add_to(entry.memory, sample.memory);
  const double share = card_share_of(pod);
  for (const protocol::GpuSample& gpu : sample.gpus) {
    add_to(entry.gpu_utilization, gpu.utilization);
    if (gpu.utilization) ++cards;
    add_to(entry.gpu_memory, gpu.memory_used);
    if (gpu.watts) add_to(entry.watts, {*gpu.watts * share});
    if (!gpu.memory_total) continue;
    const Bytes part{
        static_cast<std::int64_t>(static_cast<double>(gpu.memory_total->count) * share)};
    add_to(entry.gpu_memory_allocated, {pod.gpu_memory.count > 0 ? pod.gpu_memory : part});
  }
}

TopEntry entry_of(const Workload& workload, const std::vector<Run>& runs,
                  const std::map<telemetry::Source, monitor::LatestSample>& samples,
                  TimePoint fresh_since) {
  TopEntry entry{workload.id,      workload.name, workload.type,
                 workload.project, workload.user, workload.phase};
  entry.idle_gpus = workload.idle_gpus;
  int cards = 0;
  for (const Run& run : runs) {
    int rank = 0;
    for (const PodRecord& pod : run.pods) {
      ++entry.pods;
      entry.allocated += pod.resources;
      const auto found = samples.find({workload.id, run.position, run.attempt, rank++});
      if (found == samples.end() || found->second.sample.at < fresh_since) continue;
      add_sample(found->second.sample, pod, entry, cards);
    }
  }
  if (entry.gpu_utilization) *entry.gpu_utilization /= cards;
  round_off(entry.cpus);
  round_off(entry.gpu_utilization);
  round_off(entry.watts);
  return entry;
}

/// What is not measured comes last, in either order.
Result<> sort_top(const Call& call, std::vector<TopEntry>& entries) {
  const std::vector<std::string> fields{
      "cpus", "memory", "gpuUtilization", "gpuMemory", "watts", "idleGpus", "gpus", "pods", "id"};
  const std::string field = call.text("sortBy").empty() ? fields[0] : call.text("sortBy");
  const auto chosen = static_cast<std::size_t>(std::ranges::find(fields, field) - fields.begin());
  if (chosen == fields.size()) {
    return fail_field("sortBy", "cannot sort by " + quote(field), suggest(field, fields));
  }
  const std::string order = call.text("sortOrder");
  if (!order.empty() && order != "asc" && order != "desc") {
    return fail_field("sortOrder", "found " + quote(order), "give asc or desc");
  }
  const auto size = [](std::optional<Bytes> bytes) {
    return bytes ? std::optional(static_cast<double>(bytes->count)) : std::nullopt;
  };
  std::ranges::sort(entries, {}, [&](const TopEntry& entry) {
    const std::optional<double> values[]{entry.cpus,
                                         size(entry.memory),
                                         entry.gpu_utilization,
                                         size(entry.gpu_memory),
                                         entry.watts,
                                         entry.idle_gpus,
                                         static_cast<double>(entry.allocated.gpus.count),
                                         static_cast<double>(entry.pods),
                                         static_cast<double>(entry.id)};
    return std::tuple(!values[chosen], values[chosen].value_or(0) * (order == "asc" ? 1 : -1),
                      entry.id);
  });
  return {};
}

Result<> top(Call& call) {
  const store::Window window = TRY(call.window(store::Window{}.limit));
  const std::string project = call.text("project");
  const std::string user = call.text("user");
  const auto samples = call.services.monitor.latest();
  const TimePoint fresh_since = now() - 1min - 3 * call.services.control.config()->metrics.interval;
  std::vector<TopEntry> entries;
  for (const Workload& workload : TRY(call.services.store.read([&](store::Database& database) {
         return store::list_started(database, scope_of(call));
       }))) {
    if (!project.empty() && workload.project != project) continue;
    if (!user.empty() && workload.user != user) continue;
    const auto runs = TRY(call.services.store.read([&](store::Database& database) {
      return store::list_live_pods(database, workload, INT64_MAX);
    }));
    entries.push_back(entry_of(workload, runs, samples, fresh_since));
  }
  // One who has left a project may still have work in it.
  if (entries.empty() && !project.empty() &&
      std::ranges::count(known_projects(call), project) == 0) {
    return no_such_project(call, project);
  }
  TRY(sort_top(call, entries));
  auto page = page_of(std::move(entries), window);
  return call.reply_json(to_value(TopList{std::move(page.items), page.total}));
}

}  // namespace

std::vector<Route> metric_routes() {
  using enum Permission;
  return {
      Route("GET", "/api/v1/workloads/{id}/metrics", workload_viewer, metrics, "getMetrics",
            "Give its charts, or those of one of its parts")
          .takes({{"metricType", "string", "Such as CPU_USAGE_CORES; may be repeated"},
                  {"view", "string", "Such as resources; may be repeated"},
                  {"element", "string", "The id of a part of its structure"},
                  {"start", "string", "A time; by default the start of its life"},
                  {"end", "string", "A time; by default its end, or now"},
                  {"since", "string", "In place of start, how long before end or now"},
                  {"numberOfSamples", "integer", "The most values in a line: 20, or up to 1000"}})
          .gives(json_of<MetricsReport>),
      Route("GET", "/api/v1/top", signed_in, top, "listTop",
            "List what the workloads that have started hold and use now")
          .takes({{"project", "string", "Only this project's"},
                  {"user", "string", "Only this user's"},
                  {"sortBy", "string", "Such as gpuUtilization; by default cpus"},
                  {"sortOrder", "string", "asc, or by default desc"}})
          .paged()
          .gives(json_of<TopList>),
  };
}

}  // namespace drover::api
