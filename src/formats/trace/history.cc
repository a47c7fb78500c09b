// Drover's own history, as `drover list` gives it with --csv or --json.

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "formats/trace.h"
#include "formats/trace/readers.h"
#include "model/limits.h"

namespace drover::formats {
namespace trace {
namespace {

constexpr auto how_to_export = "export with: drover list --csv";
constexpr std::size_t most_json_parts = 20'000'000;

/// Leaves `target` as it is if the cell is blank.
template <class T>
Result<> read_cell(const Row& row, std::string_view column, T& target) {
  if (row.is_blank({column})) return {};
  const Result<> read = Codec<T>::read(Value::of(row.text({column})), target, Place{});
  return read ? read : fail_field(column, read.error().message, read.error().hint);
}

Result<Licenses> licenses_in(const Row& row) {
  Licenses licenses;
  if (row.is_blank({"licenses"})) return licenses;
  for (const std::string_view item : split(row.text({"licenses"}), ',')) {
    const auto equals = item.rfind('=');
    const auto count = parse_integer(item.substr(equals + 1));
    if (equals == std::string_view::npos || !(count > 0)) {
      return row.refuse({"licenses"}, "is not a list such as fluent=2,abaqus=1", how_to_export);
    }
    licenses.emplace(item.substr(0, equals), *count);
  }
  return licenses;
}

/// Of each pod. The row gives those of all.
Result<ResourceRequest> resources_in(const Row& row, std::int64_t pods) {
  const auto amount = [&](std::string_view column) -> Result<std::optional<Milli>> {
    const auto number = TRY(row.number({column}, largest_count));
    if (!(number > 0)) return std::nullopt;
    return Milli{std::llround(*number * 1000) / pods};
  };
  ResourceRequest resources{.gpus = TRY(amount("gpus")), .cpus = TRY(amount("cpus"))};
  // Parts of several cards are listed as their sum.
  if (resources.gpus > whole(1)) resources.gpus = whole((resources.gpus->count + 999) / 1000);
  TRY(read_cell(row, "memory", resources.memory));
  if (resources.memory) resources.memory->count /= pods;
  if (resources.memory == Bytes{}) resources.memory.reset();
  TRY(read_cell(row, "exclusive", resources.exclusive));
  TRY(read_cell(row, "gpuMemory", resources.gpu_memory));
  resources.licenses = TRY(licenses_in(row));
  return resources;
}

Result<WorkloadReport> workload_in(const Row& row) {
  WorkloadReport workload;
  workload.id = TRY(row.count({"id"}, 1LL << 50)).value_or(0);
  workload.project = row.text({"project"});
  workload.user = row.text({"user"});
  workload.queue = row.text({"queue"});
  TRY(read_cell(row, "type", workload.type));
  const TypeDefaults usual = Organization().defaults_of(workload.type);
  workload.priority = usual.priority;
  workload.preemptible = usual.preemptible;
  workload.phase = Phase::Completed;
  TRY(read_cell(row, "priority", workload.priority));
  TRY(read_cell(row, "preemptible", workload.preemptible));
  TRY(read_cell(row, "phase", workload.phase));
  workload.created_at = TRY(row.time({"createdAt"})).value_or(TimePoint());
  workload.started_at = TRY(row.time({"startedAt"}));
  workload.run_seconds =
      std::chrono::duration<double>(TRY(row.seconds({"runSeconds"})).value_or(0s)).count();
  if (!row.is_blank({"runs"})) workload.runs.emplace();
  workload.spec.time_limit = TRY(row.seconds({"timeLimitSeconds"}));
  const auto nodes = TRY(row.count({"nodes"}, limits::nodes));
  if (nodes) workload.spec.distributed = {.nodes = static_cast<int>(*nodes)};
  workload.spec.resources = TRY(resources_in(row, std::max<std::int64_t>(nodes.value_or(1), 1)));
  return workload;
}

/// A list has the newest first, and jobs of one millisecond are replayed in the trace's order.
void put_oldest_first(Trace& trace) {
  if (trace.jobs.empty()) return;
  if (parse_integer(trace.jobs.front().id) > parse_integer(trace.jobs.back().id)) {
    std::ranges::reverse(trace.jobs);
  }
}

}  // namespace

Reading read_history_csv(std::string_view text) {
  const auto header = find_header(text, {"createdAt", "runSeconds", "phase", "gpus", "cpus"});
  if (!header) return std::nullopt;
  TRY(require(*header, {"createdAt"}, how_to_export));
  TRY(require(*header, {"runSeconds"}, how_to_export));
  TRY(require(*header, {"cpus", "gpus"}, how_to_export));
  Trace trace{.format = TraceFormat::drover};
  TRY(for_each_row(*header, {}, [&](const Row& row) -> Result<> {
    if (row.is_blank({"runSeconds"})) return skip(trace, Skip::no_run_time);
    return add_workload(trace, TRY(workload_in(row)));
  }));
  put_oldest_first(trace);
  return trace;
}

Reading read_history_json(std::string_view text) {
  if (!trim(text).starts_with('{')) return std::nullopt;
  const Value document = TRY(parse_json(text, most_json_parts));
  const Value* workloads = document.find("workloads");
  if (workloads == nullptr || workloads->kind != Value::Kind::list) {
    return fail(ErrorCode::Invalid, "this JSON has no list of workloads", how_to_export);
  }
  Trace trace{.format = TraceFormat::drover};
  for (const Value& item : workloads->items) {
    Result<> added =
        from_value<WorkloadReport>(item, UnknownKeys::ignore).and_then([&](const auto& workload) {
          return add_workload(trace, workload);
        });
    if (added) continue;
    if (added.error().line == 0) added.error().line = item.line;
    return fail(added.error());
  }
  const Value* total = document.find("total");
  if (total != nullptr && parse_integer(total->text) > std::ssize(workloads->items)) {
    trace.warnings.push_back(
        formatted("the file holds {} of {} workloads; `drover list --csv` gives them all",
                  workloads->items.size(), total->text));
  }
  put_oldest_first(trace);
  return trace;
}

}  // namespace trace

Result<> add_workload(Trace& trace, const WorkloadReport& workload) {
  using trace::skip;
  if (workload.created_at <= TimePoint()) return skip(trace, Skip::no_submit_time);
  if (!workload.started_at && workload.run_seconds == 0) return skip(trace, Skip::never_started);
  if (!has_ended(workload.phase) && workload.phase != Phase::Deleting) {
    return skip(trace, Skip::not_ended);
  }
  if (workload.runs) return skip(trace, Skip::array);

  const WorkloadSpec& spec = workload.spec;
  const std::chrono::duration<double> ran(workload.run_seconds);
  const auto pods = static_cast<int>(std::min<std::int64_t>(spec.pod_count(), INT32_MAX));
  const bool is_sensible =
      workload.run_seconds >= 0 && ran <= longest_duration && pods >= 1 && pods <= limits::nodes &&
      spec.resources.memory <= mebibytes(trace::most_mebibytes / pods) &&
      spec.resources.gpu_fraction <= whole(1) && spec.resources.cpus != Milli{};
  if (!is_sensible) {
    return fail(ErrorCode::Invalid,
                formatted("workload {} has an impossible run time or size", workload.id),
                "mend or remove it");
  }
  TraceJob job{.id = workload.index ? formatted("{}_{}", workload.id, *workload.index)
                                    : std::to_string(workload.id),
               .group = workload.project,
               .user = workload.user,
               .queue = workload.queue,
               .submitted = workload.created_at,
               .started = workload.started_at,
               .run_time = std::chrono::round<Duration>(ran),
               .time_limit = spec.time_limit > 0s ? spec.time_limit : std::nullopt,
               .resources = spec.resources,
               .pods = pods,
               .type = workload.type,
               .priority = workload.priority};
  // What it had only by default is left to the configuration that is tried.
  if (workload.preemptible != Organization().defaults_of(workload.type).preemptible) {
    job.preemptible = workload.preemptible;
  }
  return trace::add_job(trace, std::move(job));
}

}  // namespace drover::formats
