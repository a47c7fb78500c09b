#include <algorithm>

#include "base/text.h"
#include "cli/amounts.h"
#include "cli/commands.h"
#include "cli/display.h"
#include "cli/live_screen.h"
#include "cli/text_width.h"
#include "client/metrics.h"

namespace drover::cli {
namespace {

std::string text_of(std::optional<double> value, MetricUnit unit) {
  return value ? amount_text(*value, unit) : "";
}

std::string text_of(std::optional<Bytes> size) {
  return size ? amount_text(static_cast<double>(size->count), MetricUnit::bytes) : "";
}

/// "1.2/4": what is used, of what is held.
std::string against(const std::string& used, const std::string& held) {
  return held.empty() ? used : formatted("{}/{}", used.empty() ? "-" : used, held);
}

Table table_of(const std::vector<TopEntry>& entries) {
  const bool has_gpus = std::ranges::any_of(
      entries, [](const TopEntry& entry) { return entry.allocated.gpus.count > 0; });
  std::vector<std::string> headers{"ID", "NAME", "CPUS", "MEMORY"};
  if (has_gpus) headers.insert(headers.end(), {"GPUS", "GPU%", "GPU_MEMORY", "POWER", "IDLE"});
  headers.insert(headers.end(), {"PODS", "USER", "PROJECT", "PHASE"});
  Table table(std::move(headers));
  for (const TopEntry& entry : entries) {
    const Resources& held = entry.allocated;
    std::vector<Cell> row{
        std::to_string(entry.id), entry.name,
        against(entry.cpus ? formatted("{:.2f}", *entry.cpus) : "", format_milli(held.cpus)),
        against(text_of(entry.memory), held.memory.count > 0 ? text_of(held.memory) : "")};
    if (has_gpus) {
      row.insert(
          row.end(),
          {held.gpus.count > 0 ? format_milli(held.gpus) : "",
           text_of(entry.gpu_utilization, MetricUnit::percent),
           against(text_of(entry.gpu_memory), text_of(entry.gpu_memory_allocated)),
           text_of(entry.watts, MetricUnit::watts),
           Cell(number_text(entry.idle_gpus), entry.idle_gpus > 0 ? Style::yellow : Style::plain)});
    }
    row.insert(row.end(),
               {std::to_string(entry.pods), entry.user, entry.project, phase_cell(entry.phase)});
    table.add(std::move(row));
  }
  return table;
}

const std::vector<std::string>& sort_fields() {
  static const std::vector<std::string> fields{
      "cpus", "memory", "gpuUtilization", "gpuMemory", "watts", "idleGpus", "gpus", "pods", "id"};
  return fields;
}

Result<int> top(Invocation& invocation) {
  const client::Page window = TRY(page_of(invocation));
  const Duration interval = TRY(refresh_interval(invocation));
  auto client = TRY(client::Client::connect());
  const auto fetch = [&] {
    return client::top(client,
                       {{"project", invocation.value("--project")},
                        {"user", invocation.value("--user")},
                        {"sortBy", invocation.value("--sort")},
                        {"sortOrder", invocation.value("--order")}},
                       window);
  };
  if (invocation.json() || invocation.is_on("--once") || !is_screen(Channel::output)) {
    const auto reply = TRY(fetch());
    if (invocation.json()) return done(print_line(reply.json));
    return done(print_page(invocation, table_of(reply->workloads), window, reply->workloads.size(),
                           reply->total));
  }
  const Page page = [&](std::size_t width) -> Result<std::string> {
    const auto reply = TRY(fetch());
    std::string heading =
        formatted("{}  {}", local_time(now()), count_of(reply->total, "workload"));
    if (std::ssize(reply->workloads) < reply->total) {
      heading += formatted(", {} shown", reply->workloads.size());
    }
    Table table = table_of(reply->workloads);
    if (invocation.is_on("--no-headers")) table.hide_headers();
    return formatted("{}\n\n{}", wrap(heading, width)[0], table.render(width));
  };
  return show_live(page, interval);
}

}  // namespace

std::vector<Command> top_commands() {
  return {{
      .name = "top",
      .usage = "[flags]",
      .summary = "Show what running workloads use now, against what they hold",
      .details = "On a terminal it refreshes until you press q. A dash is a figure that nothing "
                 "measures.",
      .examples = {"drover top", "drover top --sort gpuUtilization --order asc --once"},
      .flags = with_page_flags(
          {{"--sort", "FIELD",
            "cpus (the default), memory, gpuUtilization, gpuMemory, watts, idleGpus, gpus, pods "
            "or id",
            0, sort_fields},
           {"--order", "asc|desc", "The direction of the sort; by default desc"},
           {"--project", "NAME", "Only this project's", 'p'},
           {"--user", "USER", "Only this user's"},
           {"--once", "", "Print it once, even on a terminal"},
           refresh_flag}),
      .run = top,
  }};
}

}  // namespace drover::cli
