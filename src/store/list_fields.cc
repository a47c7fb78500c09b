#include "store/list_fields.h"

#include "store/columns.h"

namespace drover::store {
namespace {

template <class T>
Result<Cell> read_as(std::string_view text) {
  return to_cell(TRY(from_value<T>(Value::of(text))));
}

Result<Cell> read_seconds(std::string_view text) {
  if (const auto milliseconds = scale_decimal(text, 1000)) return *milliseconds;
  return read_as<Duration>(text);
}

Result<Cell> read_reason(std::string_view text) {
  const Reason reason = TRY(parse_enum<Reason>(text));
  if (reason > Reason::NeverFits) return to_cell(reason);
  return fail(ErrorCode::Unsupported,
              "why a workload is pending is worked out for each reply, so it cannot be filtered by",
              "filter by phase==Pending");
}

template <class T>
ListField field(std::string_view name, std::string_view sql) {
  constexpr bool is_text =
      std::is_same_v<T, std::string> || (std::is_enum_v<T> && !std::is_same_v<T, Priority>);
  return {name, sql, is_text ? FieldKind::text : FieldKind::number, read_as<T>};
}

ListField names(std::string_view name, std::string_view sql) {
  return {name, sql, FieldKind::names, read_as<std::string>};
}

template <class T>
ListField held(std::string_view name, decltype(ListField::of_allotment) of_allotment,
               std::string_view sql = "ifnull({}, 0)") {
  return {name, sql, FieldKind::number, read_as<T>, of_allotment};
}

const std::string& requested_runs() {
  static const std::string sql =
      "CASE WHEN array IS NULL THEN 1 WHEN serving IS NULL THEN json_extract(runs, '$.total') "
      "ELSE (SELECT count(*) FROM json_each(serving, '$.slots') AS slot "
      "WHERE json_extract(slot.value, '$.isWanted')) END";
  return sql;
}

}  // namespace

std::span<const ListField> list_fields() {
  static const std::string requested_pods = "(pods * " + requested_runs() + ")";
  static const std::vector<ListField> fields{
      field<std::int64_t>("id", "id"),
      field<std::string>("uuid", "uuid"),
      field<std::string>("name", "name"),
      field<WorkloadType>("type", "type"),
      field<Category>("category", "category"),
      field<std::string>("project", "project"),
      field<std::string>("department", "department"),
      field<std::string>("user", "user"),
      field<std::string>("pool", "pool"),
      field<std::string>("queue", "queue"),
      field<Priority>("priority", "priority"),
      field<bool>("preemptible", "preemptible"),
      field<bool>("external", "external"),
      field<EngineKind>(
          "engine",
          "CASE WHEN handover = '{}' AND NOT external THEN 'local' "
          "WHEN json_extract(handover, '$.kubernetes') IS NOT NULL THEN 'kubernetes' "
          "WHEN pool IS NOT NULL THEN "
          "iif(pool IN (SELECT value FROM json_each(?2)), 'slurm', 'local') "
          "WHEN NOT EXISTS (SELECT 1 FROM json_each(pools) AS own "
          "WHERE own.value NOT IN (SELECT value FROM json_each(?2))) THEN 'slurm' END"),
      field<std::string>(
          "engineId",
          "iif(array IS NULL AND (phase != 'Pending' OR external OR handover != '{}'), "
          "(SELECT nullif(engine_id, '') FROM runs WHERE workload = workloads.id AND position = 0 "
          "ORDER BY runs.attempt DESC LIMIT 1), NULL)"),
      field<Phase>("phase", "phase"),
      {"reason", "reason", FieldKind::text, read_reason},
      field<int>("exitCode", "exit_code"),
      field<int>("attempt", "attempt"),
      field<TimePoint>("createdAt", "created_at"),
      field<TimePoint>("startedAt", "started_at"),
      field<TimePoint>("finishedAt", "finished_at"),
      field<TimePoint>("deletedAt", "deleted_at"),
      {"runSeconds", "(run_time + iif(finished_at IS NULL, ifnull(?1 - started_at, 0), 0))",
       FieldKind::number, read_seconds},
      {"pendingSeconds", "(pending_time + iif(phase = 'Pending', ?1 - since, 0))",
       FieldKind::number, read_seconds},
      // A rate is credits an hour, which is millionths in 3.6 ms.
      field<Money>(
          "cost",
          "(cost + iif(finished_at IS NULL AND phase != 'Pending', (SELECT CAST(total("
          "json_extract(terms, '$.rate') * (?1 - runs.started_at)) / 3.6 AS INTEGER) FROM runs "
          "WHERE workload = workloads.id AND runs.finished_at IS NULL), 0))"),
      field<Milli>("gpus", "gpus"),
      field<int>("idleGpus", "idle_gpus"),
      field<Milli>("cpus", "cpus"),
      field<Bytes>("memory", "memory"),
      names("images", "images"),
      names("dataSources", "data_sources"),
      names("connections", "connections"),
      field<Architecture>("architecture", "iif(pods > 1, 'Distributed', 'Standard')"),
      field<std::int64_t>("requestedRuns", requested_runs()),
      field<std::int64_t>("requestedPods", requested_pods),
      field<Milli>("requestedGpus", "gpus"),
      field<Milli>("requestedCpus", "cpus"),
      field<Bytes>("requestedMemory", "memory"),
      field<Bytes>("requestedGpuMemory", "gpu_memory"),
      held<std::int64_t>("runningPods",
                         [](const Allotment& all, TimePoint) { return to_cell(all.running_pods); }),
      held<Milli>("allocatedGpus",
                  [](const Allotment& all, TimePoint) { return to_cell(all.resources.gpus); }),
      held<Milli>("allocatedCpus",
                  [](const Allotment& all, TimePoint) { return to_cell(all.resources.cpus); }),
      held<Bytes>("allocatedMemory",
                  [](const Allotment& all, TimePoint) { return to_cell(all.resources.memory); }),
      held<Bytes>(
          "allocatedGpuMemory",
          [](const Allotment& all, TimePoint) {
            return to_cell(all.gpu_memory.value_or(Bytes{-1}));
          },
          "nullif(ifnull({}, 0), -1)"),
      held<TimePoint>(
          "guaranteedUntil",
          [](const Allotment& all, TimePoint now) { return to_cell(all.guaranteed_until(now)); },
          "{}"),
  };
  return fields;
}

}  // namespace drover::store
