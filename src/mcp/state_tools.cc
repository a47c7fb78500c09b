// The tools that say how workloads stand.

#include "client/documents.h"
#include "client/metrics.h"
#include "mcp/arguments.h"
#include "mcp/tool.h"
#include "mcp/views.h"

namespace drover::mcp {
namespace {

using client::Client;

/// So that one line of a chart always fits in a reply.
constexpr std::int64_t most_samples = 200;

struct ListArguments : Paging {
  std::string search;
  std::optional<Phase> phase;
  std::optional<WorkloadType> type;
  std::string project;
  std::string user;
  std::string pool;
  std::string filter_by;
  std::string sort_by;
  std::string sort_order;
};
DROVER_RECORD(ListArguments, (Paging), search, phase, type, project, user, pool, filter_by, sort_by,
              sort_order)

Result<Value> list_workloads(Client& client, const ListArguments& given) {
  client::ListQuery query;
  query.search = given.search;
  query.sort_by = given.sort_by;
  query.sort_order = given.sort_order;
  query.page = TRY(given.page());
  const net::Fields equals{{"phase", given.phase ? name_of(*given.phase) : ""},
                           {"type", given.type ? name_of(*given.type) : ""},
                           {"project", given.project},
                           {"user", given.user},
                           {"pool", given.pool}};
  for (const auto& [field, value] : equals) {
    if (!value.empty()) query.filters.push_back(formatted("{}=={}", field, value));
  }
  if (!given.filter_by.empty()) query.filters.push_back(given.filter_by);
  Value list = TRY(document_of(client.list(query)));
  std::vector<Value> rows = std::move(list.at("workloads").items);
  for (Value& row : rows) {
    row = only(row,
               "id name type phase reason message project user engine pool queue resources runs "
               "createdAt startedAt finishedAt cost");
  }
  return page_reply(Value::map(), "workloads", std::move(rows), given.offset, total_of(list));
}

Result<Value> get_status(Client& client, const OfWorkload& given) {
  return status_view(TRY(document_of(given.look_up(client))));
}

struct PodArguments : OfWorkload, Paging {};
DROVER_RECORD(PodArguments, (OfWorkload, Paging))

Result<Value> get_pods(Client& client, const PodArguments& given) {
  const client::Page page = TRY(given.page());
  Value list = TRY(document_of(about("workload", client.pods(given.workload, page))));
  return page_reply(Value::map(), "pods", std::move(list.at("pods").items), given.offset,
                    total_of(list));
}

struct MetricArguments : OfWorkload, Paging {
  std::string view;
  std::string metric_type;
  std::string element;
  std::optional<Duration> since;
  std::optional<TimePoint> start;
  std::optional<TimePoint> end;
  std::int64_t number_of_samples = usual_sample_count;
};
DROVER_RECORD(MetricArguments, (OfWorkload, Paging), view, metric_type, element, since, start, end,
              number_of_samples)

Result<Value> get_metrics(Client& client, const MetricArguments& given) {
  TRY(check_range("numberOfSamples", given.number_of_samples, 1, most_samples));
  const std::string workload = TRY(given.reference(client));
  Value report = TRY(
      document_of(client::metrics(client, workload,
                                  {{"view", given.view},
                                   {"metricType", given.metric_type},
                                   {"element", given.element},
                                   {"since", given.since ? format_duration(*given.since) : ""},
                                   {"start", given.start ? format_time(*given.start) : ""},
                                   {"end", given.end ? format_time(*given.end) : ""},
                                   {"numberOfSamples", std::to_string(given.number_of_samples)}})));
  Value remarks = Value::list();
  for (const Value& chart : value_at(report, "charts").items) {
    if (value_at(chart, "reason").kind == Value::Kind::null) continue;
    remarks.items.push_back(only(chart, "id available reason"));
  }
  Value heading = only(report, "workload name phase element start end stepSeconds views warnings")
                      .add("incompleteCharts", std::move(remarks));
  std::vector<Value> lines = std::move(report.at("measurements").items);
  const std::int64_t total = std::ssize(lines);
  return page_reply(std::move(heading), "measurements", TRY(given.part_of(std::move(lines))),
                    given.offset, total);
}

struct HistoryArguments : OfWorkload, Paging {
  std::string search;
};
DROVER_RECORD(HistoryArguments, (OfWorkload, Paging), search)

Result<Value> get_history(Client& client, const HistoryArguments& given) {
  const client::Page page = TRY(given.page());
  const std::string workload = TRY(given.reference(client));
  Value list = TRY(document_of(client.events(workload, given.search, page)));
  return page_reply(Value::map(), "events", std::move(list.at("events").items), given.offset,
                    total_of(list));
}

BOOST_DEFINE_ENUM_CLASS(Grouping, project, user)

struct SummaryArguments : Paging {
  Grouping group_by = Grouping::project;
};
DROVER_RECORD(SummaryArguments, (Paging), group_by)

Result<Value> get_summary(Client& client, const SummaryArguments& given) {
  Value summary = TRY(client::get_summary(client)).value;
  Value phases = Value::map();
  for (const std::string& phase : names_of<Phase>()) phases.add(phase, Value::integer(0));
  for (const Value& count : value_at(summary, "phases").items) {
    phases.set(value_at(count, "phase").text, value_at(count, "workloads"));
  }
  Value heading = only(summary, "workloads runningRuns pendingRuns allocated pending")
                      .add("phases", std::move(phases));
  const std::string name = name_of(given.group_by) + 's';
  std::vector<Value> groups = std::move(summary.at(name).items);
  const std::int64_t total = std::ssize(groups);
  return page_reply(std::move(heading), name, TRY(given.part_of(std::move(groups))), given.offset,
                    total);
}

Result<Value> explain_wait(Client& client, const OfWorkload& given) {
  return document_of(about("workload", client.why(given.workload)));
}

}  // namespace

std::vector<Tool> state_tools() {
  return {
      Tool("list_workloads", "List workloads", Effect::reads, list_workloads,
           "List workloads, newest first, with their phase, project, engine and pool. `total` "
           "counts all that match.")
          .takes({{"search", "Text in the name, user, project, labels, images or command"},
                  {"phase", "Only those in this phase"},
                  {"type", "Only those of this type"},
                  {"project", "Only this project's"},
                  {"user", "Only this user's"},
                  {"pool", "Only those in this pool of nodes"},
                  {"filterBy",
                   "Further conditions with commas between, such as "
                   "phase==Failed|Stopped,gpus>=2,createdAt>2026-03-01,labels.paper==icml"},
                  {"sortBy", "A field, such as name, createdAt, runSeconds, gpus or cost"},
                  {"sortOrder", "asc or desc"}})
          .paged(),
      Tool("get_workload_status", "Get a workload's status", Effect::reads, get_status,
           "Give a workload's phase and the reason for it, with its exit code, times, cost so "
           "far, resources and URLs.")
          .of_workload(),
      Tool("get_workload_pods", "List a workload's pods", Effect::reads, get_pods,
           "List the pods of each of a workload's attempts, oldest first: their phase, pool, node, "
           "GPUs and image.")
          .of_workload()
          .paged(),
      Tool("get_workload_metrics", "Get a workload's metrics", Effect::reads, get_metrics,
           "Give a workload's use of GPUs, CPUs and memory over time, or a model server's traffic. "
           "Each measurement is one line of a chart. `incompleteCharts` says what could not be "
           "measured, and why.")
          .of_workload()
          .takes({{"view", "Names from a reply's `views`, such as resources, with commas between"},
                  {"metricType", "Such as GPU_UTILIZATION or CPU_USAGE_CORES, with commas between"},
                  {"element", "A part of the workload, in place of the whole"},
                  {"since", "How long before the end to begin, such as 15m; in place of start"},
                  {"start", "By default the start of its life"},
                  {"end", "By default its end, or now"},
                  {"numberOfSamples", "The most values in a line: 20, or up to 200"}})
          .paged(),
      Tool("get_workload_history", "Get a workload's history", Effect::reads, get_history,
           "List a workload's events, oldest first: changes of phase, revisions of its spec, "
           "preemptions and warnings.")
          .of_workload()
          .takes({{"search", "Text in the reason or the message, such as Revision"}})
          .paged(),
      Tool("get_workloads_summary", "Count workloads", Effect::reads, get_summary,
           "Count the workloads that are running, pending, failed and in each other phase, and "
           "list what each project or user holds and waits for.")
          .takes({{"groupBy", "Whose holdings to list; by default each project's"}})
          .paged(),
      Tool("explain_workload_wait", "Explain why a workload waits", Effect::reads, explain_wait,
           "Say why a workload is pending, who holds what it needs and when it should start. The "
           "`patch` of each suggestion would start it now, by manage_workload_operations' update.")
          .of_workload(),
  };
}

}  // namespace drover::mcp
