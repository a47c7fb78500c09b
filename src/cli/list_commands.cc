#include <algorithm>
#include <functional>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"

namespace drover::cli {
namespace {

using Report = const WorkloadReport&;

/// `name` is also the field to filter and sort by, where the API has one.
struct Column {
  std::string name;
  std::string header;
  std::function<Cell(Report)> cell;
};

constexpr auto usual_columns = "id,name,phase,reason,user,gpus,age,time";
constexpr auto deleted_columns = "id,name,user,exitCode,time,deletedAt";

std::string runs_text(Report workload) {
  if (const auto& serving = workload.serving) {
    return formatted("{}/{}", serving->ready_replicas, serving->desired_replicas);
  }
  return workload.runs ? formatted("{}/{}", workload.runs->completed, workload.runs->total) : "";
}

std::string cost_text(Report workload) {
  return format_money_briefly(workload.cost);
}

/// Slurm's id, for a job that was submitted straight to it.
std::string external_text(Report workload) {
  return workload.external ? "Slurm " + workload.engine_id.value_or("") : "";
}

/// A spreadsheet gets exact values, and a person rounded ones.
std::vector<Column> known_columns(bool exact) {
  const auto time = [exact](std::optional<TimePoint> moment) {
    return exact && moment ? format_time(*moment) : local_time(moment);
  };
  const auto size = [exact](Bytes bytes) -> std::string {
    if (bytes.count == 0) return "";
    return exact ? format_bytes(bytes) : format_bytes_roughly(bytes);
  };
  return {
      {"id", "ID", [](Report w) { return std::to_string(w.id); }},
      {"uuid", "UUID", [](Report w) { return w.uuid; }},
      {"name", "NAME", [](Report w) { return w.name; }},
      {"type", "TYPE", [](Report w) { return name_of(w.type); }},
      {"project", "PROJECT", [](Report w) { return w.project; }},
      {"user", "USER", [](Report w) { return w.user; }},
      {"pool", "POOL", [](Report w) { return w.pool.value_or(""); }},
      {"engine", "ENGINE", [](Report w) { return w.engine ? name_of(*w.engine) : ""; }},
      {"engineId", "ENGINE_ID", [](Report w) { return w.engine_id.value_or(""); }},
      {"external", "EXTERNAL", [](Report w) { return w.external ? "true" : "false"; }},
      {"queue", "QUEUE", [](Report w) { return w.queue; }},
      {"priority", "PRIORITY", [](Report w) { return name_of(w.priority); }},
      {"preemptible", "PREEMPTIBLE", [](Report w) { return w.preemptible ? "true" : "false"; }},
      {"phase", "PHASE", [](Report w) { return phase_cell(w.phase); }},
      {"reason", "REASON", [](Report w) { return reason_text(w); }},
      {"message", "MESSAGE", [](Report w) { return w.message; }},
      {"exitCode", "EXIT", [](Report w) { return number_text(w.exit_code); }},
      {"attempt", "ATTEMPT", [](Report w) { return std::to_string(w.attempt); }},
      {"runs", "RUNS", runs_text},
      {"gpus", "GPUS", [](Report w) { return format_milli(w.resources.gpus); }},
      {"idleGpus", "IDLE_GPUS", [](Report w) { return number_text(w.idle_gpus); }},
      {"cpus", "CPUS", [](Report w) { return format_milli(w.resources.cpus); }},
      {"memory", "MEMORY", [=](Report w) { return size(w.resources.memory); }},
      {"category", "CATEGORY", [](Report w) { return name_of(w.category); }},
      {"department", "DEPARTMENT", [](Report w) { return w.department.value_or(""); }},
      {"architecture", "ARCHITECTURE", [](Report w) { return name_of(w.architecture); }},
      {"images", "IMAGES", [](Report w) { return join(w.images, ","); }},
      {"dataSources", "DATA_SOURCES", [](Report w) { return join(w.spec.data_sources, ","); }},
      {"runningPods", "RUNNING_PODS",
       [](Report w) { return std::to_string(w.footprint.running_pods); }},
      {"requestedPods", "REQUESTED_PODS",
       [](Report w) { return std::to_string(w.footprint.requested_pods); }},
      {"allocatedGpus", "ALLOCATED_GPUS",
       [](Report w) { return format_milli(w.footprint.allocated.gpus); }},
      {"allocatedCpus", "ALLOCATED_CPUS",
       [](Report w) { return format_milli(w.footprint.allocated.cpus); }},
      {"allocatedMemory", "ALLOCATED_MEMORY",
       [=](Report w) { return size(w.footprint.allocated.memory); }},
      {"guaranteedUntil", "GUARANTEED", [=](Report w) { return time(w.guaranteed_until); }},
      {"age", "AGE", [](Report w) { return rough_duration(now() - w.created_at); }},
      {"time", "TIME", [](Report w) { return rough_seconds(w.run_seconds); }},
      {"runSeconds", "RUN_SECONDS", [](Report w) { return formatted("{}", w.run_seconds); }},
      {"pendingSeconds", "PENDING_SECONDS",
       [](Report w) { return formatted("{}", w.pending_seconds); }},
      {"createdAt", "CREATED", [=](Report w) { return time(w.created_at); }},
      {"startedAt", "STARTED", [=](Report w) { return time(w.started_at); }},
      {"finishedAt", "FINISHED", [=](Report w) { return time(w.finished_at); }},
      {"deletedAt", "DELETED", [=](Report w) { return time(w.deleted_at); }},
      {"cost", "COST", cost_text},
      {"command", "COMMAND", [](Report w) { return command_text(w.spec); }},
      {"workDir", "DIRECTORY", [](Report w) { return w.work_dir; }},
      {"labels", "LABELS", [](Report w) { return labels_text(w.spec); }},
  };
}

const std::vector<std::string>& column_names() {
  static const auto names = [] {
    std::vector<std::string> all;
    std::ranges::transform(known_columns(false), std::back_inserter(all), &Column::name);
    return all;
  }();
  return names;
}

Column label_column(std::string_view name) {
  const std::string key(name.substr(name.find('.') + 1));
  return {std::string(name), printable(key), [key](Report workload) {
            const auto label = workload.spec.labels.find(key);
            return label == workload.spec.labels.end() ? "" : label->second;
          }};
}

Result<std::vector<Column>> columns_named(std::string_view names, Invocation& invocation) {
  const std::vector<Column> known = known_columns(invocation.is_on("--csv"));
  std::vector<Column> columns;
  for (std::string_view name : split(names, ',')) {
    name = trim(name);
    const auto found = std::ranges::find(known, to_lower(name),
                                         [](const Column& each) { return to_lower(each.name); });
    if (found != known.end()) {
      columns.push_back(*found);
    } else if (name.starts_with("labels.")) {
      columns.push_back(label_column(name));
    } else {
      std::vector<std::string> choices;
      choices.reserve(known.size());
      for (const Column& column : known) choices.push_back(column.name);
      return invocation.misuse_of("--columns", {.message = quote(name) + " is not a column",
                                                .hint = suggest(name, choices)});
    }
  }
  return columns;
}

Result<client::ListQuery> query_of(Invocation& invocation) {
  client::ListQuery query{{.search = invocation.value("--search"),
                           .filters = invocation.values("--filter"),
                           .sort_by = invocation.value("--sort"),
                           .sort_order = invocation.value("--order"),
                           .deleted = invocation.is_on("--deleted")}};
  query.page = TRY(page_of(invocation));
  if (invocation.has("--order") && query.sort_order != "asc" && query.sort_order != "desc") {
    return invocation.misuse_of(
        "--order", {.message = "found " + quote(query.sort_order), .hint = "give asc or desc"});
  }
  if (query.sort_by == "time") query.sort_by = "runSeconds";
  if (query.sort_by == "age") {
    query.sort_by = "createdAt";
    query.sort_order = query.sort_order == "desc" ? "asc" : "desc";
  }
  return query;
}

Result<> print_server_csv(client::Client& client, const client::ListQuery& query, bool headers) {
  bool skipping = !headers;
  return client.list_as_csv(query, [&](std::string_view bytes) -> Result<> {
    if (skipping) {
      const auto end = bytes.find('\n');
      if (end == std::string_view::npos) return {};
      bytes.remove_prefix(end + 1);
      skipping = false;
    }
    return print(bytes);
  });
}

Result<> print_chosen_csv(client::Client& client, client::ListQuery query,
                          const std::vector<Column>& columns, bool headers) {
  const auto line = [&](const std::function<std::string(const Column&)>& text) {
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const Column& column : columns) cells.push_back(csv_cell(text(column)));
    return join(cells, ",") + '\n';
  };
  std::string text = headers ? line(&Column::name) : "";
  for (std::int64_t wanted = query.page.limit.value_or(INT64_MAX);;) {
    query.page.limit = std::min(wanted, client::largest_page);
    const auto list = TRY(client.list(query));
    for (Report workload : list->workloads) {
      text += line([&](const Column& column) { return column.cell(workload).text; });
    }
    TRY(print(std::exchange(text, "")));
    wanted -= std::ssize(list->workloads);
    query.page.offset += std::ssize(list->workloads);
    if (list->workloads.empty() || wanted <= 0 || query.page.offset >= list->total) return {};
  }
}

Table table_of(const std::vector<WorkloadReport>& workloads, const std::vector<Column>& columns) {
  std::vector<std::string> headers;
  headers.reserve(columns.size());
  for (const Column& column : columns) headers.push_back(column.header);
  Table table(std::move(headers));
  for (Report workload : workloads) {
    std::vector<Cell> row;
    row.reserve(columns.size());
    for (const Column& column : columns) row.push_back(column.cell(workload));
    table.add(std::move(row));
  }
  return table;
}

Result<int> list(Invocation& invocation) {
  TRY(invocation.not_both("--csv", "--json"));
  const client::ListQuery query = TRY(query_of(invocation));
  const bool chosen = invocation.has("--columns");
  const std::string usual = query.deleted ? deleted_columns : usual_columns;
  auto columns =
      TRY(columns_named(chosen ? join(invocation.values("--columns"), ",") : usual, invocation));
  auto client = TRY(client::Client::connect());
  if (invocation.is_on("--csv")) {
    const bool headers = !invocation.is_on("--no-headers");
    return done(chosen ? print_chosen_csv(client, query, columns, headers)
                       : print_server_csv(client, query, headers));
  }
  const auto reply = TRY(client.list(query));
  if (invocation.json()) return done(print_line(reply.json));
  const auto& workloads = reply->workloads;
  if (reply->total == 0 && !query.deleted && (!query.search.empty() || !query.filters.empty())) {
    note("nothing matches among the workloads that you may see; --deleted lists the deleted ones");
  }
  if (!chosen && std::ranges::any_of(workloads, [](Report w) { return w.runs.has_value(); })) {
    columns.push_back({"runs", "RUNS", runs_text});
  }
  if (!chosen && std::ranges::any_of(workloads, [](Report w) { return w.cost > Money{}; })) {
    columns.push_back({"cost", "COST", cost_text});
  }
  if (!chosen && std::ranges::any_of(workloads, &WorkloadReport::external)) {
    columns.push_back({"external", "EXTERNAL", external_text});
  }
  return done(print_page(invocation, table_of(workloads, columns), query.page, workloads.size(),
                         reply->total));
}

}  // namespace

std::vector<Command> list_commands() {
  static const std::string details =
      formatted("Columns are {} and labels.KEY.", join(column_names(), ", "));
  return {{
      .name = "list",
      .usage = "[flags]",
      .summary = "List workloads, newest first",
      .details = details,
      .examples = {"drover list --filter phase==Running --filter 'gpus>=1'",
                   "drover list --search resnet --sort runSeconds --order desc",
                   "drover list --columns id,name,exitCode,labels.paper --csv"},
      .flags = with_page_flags(
          {{"--search", "TEXT", "Text in the name, user, project, labels or command; or an id"},
           {"--filter", "CONDITION",
            "Such as phase==Failed; repeatable. Operators: == != < <= > >= =@ (contains) !@ "
            "(lacks) "
            "=^ (begins with) =$ (ends with)"},
           {"--sort", "FIELD", "Sort by this field"},
           {"--order", "asc|desc", "The direction of the sort"},
           {"--columns", "A,B", "Show these columns", 0, column_names},
           {"--deleted", "", "List deleted workloads instead"},
           {"--csv", "", "Print CSV, with every row unless --limit is given"}}),
      .run = list,
  }};
}

}  // namespace drover::cli
