// Drover's own page for Prometheus. docs/prometheus.md lists its metrics, whose names are public.

#include <sys/resource.h>
#include <unistd.h>

#include "api/access.h"
#include "api/live_exposition.h"
#include "base/text.h"
#include "os/file.h"
#include "telemetry/series_store.h"

namespace drover::api {
namespace {

using telemetry::page_labels;
using telemetry::PageWriter;

double units_of(Milli amount) {
  return static_cast<double>(amount.count) / 1000;
}

double credits_of(Money amount) {
  return static_cast<double>(amount.count) / million;
}

/// Adds three families: `prefix` and _gpus, _cpus and _memory_bytes.
void add_amounts(PageWriter& page, std::string_view prefix, std::string_view help,
                 const std::string& labels, const Amounts& amounts) {
  const auto add = [&](std::string_view suffix, std::string_view what, double value) {
    page.add({formatted("{}_{}", prefix, suffix), formatted("{} {}", what, help)}, labels, value);
  };
  if (amounts.gpus) add("gpus", "GPUs", units_of(*amounts.gpus));
  if (amounts.cpus) add("cpus", "CPUs", units_of(*amounts.cpus));
  if (amounts.memory) add("memory_bytes", "Memory", static_cast<double>(amounts.memory->count));
}

Amounts amounts_of(const Resources& resources) {
  return {resources.gpus, resources.cpus, resources.memory};
}

void add_nodes(const Call& call, PageWriter& page) {
  for (const PoolReport& pool : visible_overview(call).pools) {
    for (const NodeReport& node : pool.nodes) {
      const std::string labels = page_labels({{"pool", pool.name}, {"node", node.name}});
      add_amounts(page, "drover_node_capacity", "of the node in the pool.", labels,
                  amounts_of(node.capacity));
      add_amounts(page, "drover_node_allocated", "held on the node.", labels,
                  amounts_of(node.allocated));
      page.add({"drover_node_schedulable", "0 if the node is drained or out of service, else 1."},
               labels, node.drain || node.outage ? 0 : 1);
    }
  }
}

void add_project(const Call& call, const Project& project, PageWriter& page) {
  const auto [shares, wallet] = call.services.control.ask([&](const control::State& state) {
    return std::pair(state.shares_of_project(project.name),
                     state.accountant().wallet(project.name, "", state.time()));
  });
  for (const Share& share : shares) {
    const std::string labels = page_labels({{"project", project.name}, {"pool", share.pool}});
    const Allowance allowance = project.allowance_in(share.pool);
    add_amounts(page, "drover_project_quota", "guaranteed to the project.", labels,
                allowance.quota);
    add_amounts(page, "drover_project_limit", "that the project may hold at most.", labels,
                allowance.limit);
    add_amounts(page, "drover_project_allocated", "that the project holds.", labels,
                amounts_of(share.allocated));
    add_amounts(page, "drover_project_pending", "that the project waits for.", labels,
                amounts_of(share.pending));
    add_amounts(page, "drover_project_fair_share", "in the project's fair share.", labels,
                amounts_of(share.fair_share));
  }
  const std::string labels = page_labels({{"project", project.name}});
  page.add({"drover_project_credit_balance", "Credit in the project's wallet, less what accrues."},
           labels, credits_of(wallet.posted - wallet.accruing));
  page.add({"drover_project_credit_rate", "Credit that running work takes from it in an hour."},
           labels, credits_of(wallet.rate));
}

double seconds_of(timeval time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

/// Under the names that Prometheus' own libraries use.
void add_process(const ServerStatus& status, PageWriter& page) {
  page.add({"process_start_time_seconds", "When the server started, since the epoch."}, "",
           std::chrono::duration<double>(status.started_at.time_since_epoch()).count());
  if (rusage usage{}; ::getrusage(RUSAGE_SELF, &usage) == 0) {
    page.add({"process_cpu_seconds_total", "CPU time that the server has used."}, "",
             seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
  }
  const std::string sizes = os::read_file("/proc/self/statm").value_or("");
  const std::vector<std::string_view> fields = split(sizes, ' ');
  if (const auto pages = fields.size() > 1 ? parse_integer(fields[1]) : std::nullopt) {
    page.add({"process_resident_memory_bytes", "Memory that the server holds."}, "",
             static_cast<double>(*pages * ::getpagesize()));
  }
  if (const auto open = os::list_directory("/proc/self/fd")) {
    page.add({"process_open_fds", "Descriptors that the server has open."}, "",
             static_cast<double>(open->size()));
  }
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    page.add({"process_max_fds", "Descriptors that the server may have open."}, "",
             static_cast<double>(limit.rlim_cur));
  }
}

Result<> expose(Call& call) {
  PageWriter page;
  const ServerStatus status = call.services.describe_server();
  page.add({"drover_build_info", "Always 1."}, page_labels({{"version", status.version}}), 1);
  page.add({"drover_warnings", "How many warnings the server has about itself."}, "",
           static_cast<double>(status.warnings.size()));
  add_nodes(call, page);
  const auto organization = call.services.control.organization();
  for (const Project& project : organization->projects) {
    if (call.rights.knows(project.name)) add_project(call, project, page);
  }
  expose_live_work(call, page);
  if (call.caller.administrator) {
    page.add({"drover_series_store_size_bytes", "Disk space that the stored series take."}, "",
             static_cast<double>(call.services.series.size().count));
    add_process(status, page);
  }
  return call.reply(200, "text/plain; version=0.0.4; charset=utf-8", page.text());
}

}  // namespace

std::vector<Route> exposition_routes() {
  return {Route("GET", "/metrics", Permission::signed_in, expose, "getPrometheusMetrics",
                "Give the present figures in Prometheus' text format")
              .gives({"text/plain"})};
}

}  // namespace drover::api
