#include "cli/server_history.h"

#include "formats/trace.h"

namespace drover::cli {
namespace {

constexpr client::Page first_page{.limit = client::largest_page};

Result<> add_runs(Trace& trace, client::Client& client, WorkloadReport workload) {
  workload.runs.reset();
  for (client::Page page = first_page;;) {
    const auto list = TRY(client.runs(std::to_string(workload.id), "", page));
    for (const RunReport& run : list->runs) {
      static_cast<Standing&>(workload) = run;
      workload.index = run.index;
      const Duration ran =
          run.started_at && run.finished_at ? *run.finished_at - *run.started_at : 0ms;
      workload.run_seconds = std::chrono::duration<double>(std::max(ran, 0ms)).count();
      TRY(formats::add_workload(trace, workload));
    }
    page.offset += std::ssize(list->runs);
    if (list->runs.empty() || page.offset >= list->total) return {};
  }
}

Value pool_of(const PoolReport& report) {
  PoolConfig pool{.name = report.name};
  if (report.nodes.empty()) return to_value(pool);
  const NodeReport& node = report.nodes[0];
  pool.cpus = node.capacity.cpus;
  pool.memory = node.capacity.memory;
  pool.gpus = static_cast<int>(node.gpus.size());
  if (!node.gpus.empty() && node.gpus[0].memory > Bytes{}) pool.gpu_memory = node.gpus[0].memory;
  return to_value(pool).add("nodes", Value::integer(std::ssize(report.nodes)));
}

/// Reports without what they add to their `Base`.
template <class Base, class Report>
Value list_of(const std::vector<Report>& reports) {
  return to_value(std::vector<Base>(reports.begin(), reports.end()));
}

}  // namespace

Result<Trace> fetch_history(client::Client& client) {
  Trace trace{.format = TraceFormat::drover};
  for (client::ListQuery query{{.sort_by = "id", .sort_order = "asc"}, first_page};;) {
    const auto list = TRY(client.list(query));
    for (const WorkloadReport& workload : list->workloads) {
      TRY(workload.runs ? add_runs(trace, client, workload)
                        : formats::add_workload(trace, workload));
    }
    query.page.offset += std::ssize(list->workloads);
    if (list->workloads.empty() || query.page.offset >= list->total) return trace;
  }
}

Result<Value> fetch_setup(client::Client& client) {
  const auto pools = TRY(client.pools());
  const auto licenses = TRY(client.licenses(first_page));
  Value pool_list = Value::list();
  for (const PoolReport& pool : pools->pools) pool_list.items.push_back(pool_of(pool));
  Value document = Value::map().add("pools", std::move(pool_list));
  for (const LicenseReport& license : licenses->licenses) {
    document.at("licenses").set(license.name, Value::integer(license.total));
  }
  std::vector<QueueReport> queues = TRY(client.queues()).value.queues;
  for (QueueReport& queue : queues) queue.partition.clear();  // No simulated pool is Slurm's.
  document.add("queues", list_of<QueueConfig>(queues));
  document.add("departments",
               list_of<Department>(TRY(client.departments(first_page))->departments));
  document.add("projects", list_of<Project>(TRY(client.projects(first_page))->projects));
  return document;
}

}  // namespace drover::cli
