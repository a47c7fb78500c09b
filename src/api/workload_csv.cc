#include "api/workload_csv.h"

#include <algorithm>

#include "api/csv_reply.h"
#include "base/text.h"

namespace drover::api {
namespace {

/// `drover simulate` reads these.
constexpr std::string_view usual_columns =
    "id,name,type,project,user,pool,queue,priority,preemptible,phase,reason,message,exitCode,"
    "attempt,createdAt,startedAt,finishedAt,deletedAt,runSeconds,pendingSeconds,cost,gpus,cpus,"
    "memory,uuid,engine,engineId,external,timeLimitSeconds,runs,nodes,exclusive,gpuMemory,licenses,"
    "idleGpus";

/// Every column, each with a plain value.
Value flattened(const WorkloadReport& report) {
  Value row = to_value(static_cast<const WorkloadIdentity&>(report));
  const auto put = [&](const char* name, const auto& value) { row.set(name, to_value(value)); };
  put("phase", report.phase);
  put("reason", report.reason);
  put("message", report.message);
  put("exitCode", report.exit_code);
  put("attempt", report.attempt);
  put("createdAt", report.created_at);
  put("startedAt", report.started_at);
  put("finishedAt", report.finished_at);
  put("deletedAt", report.deleted_at);
  put("expectedStart", report.expected_start);
  put("guaranteedUntil", report.guaranteed_until);
  put("runSeconds", report.run_seconds);
  put("pendingSeconds", report.pending_seconds);
  put("cost", report.cost);
  put("department", report.department);
  put("architecture", report.architecture);
  put("gpus", report.resources.gpus);
  put("cpus", report.resources.cpus);
  put("memory", report.resources.memory);
  put("idleGpus", report.idle_gpus);
  put("runs", report.runs ? std::optional(report.runs->total) : std::nullopt);
  put("requestedRuns", report.runs ? report.runs->total : 1);

  const Footprint& footprint = report.footprint;
  put("runningPods", footprint.running_pods);
  put("requestedPods", footprint.requested_pods);
  put("requestedGpus", footprint.requested.gpus);
  put("requestedCpus", footprint.requested.cpus);
  put("requestedMemory", footprint.requested.memory);
  put("requestedGpuMemory", footprint.gpu_memory_requested);
  put("allocatedGpus", footprint.allocated.gpus);
  put("allocatedCpus", footprint.allocated.cpus);
  put("allocatedMemory", footprint.allocated.memory);
  put("allocatedGpuMemory", footprint.gpu_memory_allocated);

  const WorkloadSpec& spec = report.spec;
  put("timeLimitSeconds",
      spec.time_limit ? formatted("{}", std::chrono::duration<double>(*spec.time_limit).count())
                      : std::string());
  put("nodes", spec.pod_count());
  put("exclusive", spec.resources.exclusive);
  put("gpuMemory", spec.resources.gpu_memory);
  put("images", join(report.images, ","));
  put("dataSources", join(spec.data_sources, ","));

  std::vector<std::string> licenses;
  licenses.reserve(spec.resources.licenses.size());
  for (const auto& [name, count] : spec.resources.licenses) {
    licenses.push_back(formatted("{}={}", name, count));
  }
  put("licenses", join(licenses, ","));
  std::vector<std::string> connections;
  connections.reserve(report.connections.size());
  for (const Connection& connection : report.connections) connections.push_back(connection.name);
  put("connections", join(connections, ","));
  return row;
}

}  // namespace

Result<std::vector<std::string>> workload_columns(std::string_view asked) {
  const Value blank = flattened({});
  std::vector<std::string> known;
  known.reserve(blank.items.size());
  for (const Value& column : blank.items) known.push_back(column.key);
  std::vector<std::string> columns;
  for (const std::string_view piece : split(asked.empty() ? usual_columns : asked, ',')) {
    const std::string name(trim(piece));
    if (std::ranges::count(known, name) == 0) {
      return fail_field("columns", "there is no column " + quote(name), suggest(name, known));
    }
    if (std::ranges::count(columns, name) == 0) columns.push_back(name);
  }
  return columns;
}

std::string workload_row(const WorkloadReport& report, const std::vector<std::string>& columns) {
  return csv_cells(flattened(report), columns) + "\r\n";
}

}  // namespace drover::api
