// The commands about what workloads hold: pools, nodes and licences.

#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"

namespace drover::cli {
namespace {

using client::Client;

Cell state_cell(const NodeReport& node) {
  if (!node.drain) return "ready";
  return {node.allocated == Resources{} ? "drained" : "draining", Style::yellow};
}

/// `first`, followed by the node's name, its state, and how much of it is allocated.
std::vector<Cell> node_row(std::vector<Cell> first, const NodeReport& node) {
  const Resources& used = node.allocated;
  const Resources& all = node.capacity;
  first.insert(first.end(),
               {node.name, state_cell(node), format_milli(used.gpus) + '/' + format_milli(all.gpus),
                format_milli(used.cpus) + '/' + format_milli(all.cpus),
                format_bytes_roughly(used.memory) + '/' + format_bytes_roughly(all.memory)});
  return first;
}

std::string drain_text(const NodeReport& node) {
  if (!node.drain) return "";
  const Drain& drain = *node.drain;
  return formatted("by {} at {}{}{}", drain.user, local_time(drain.since),
                   drain.reason.empty() ? "" : ": ", drain.reason);
}

std::string gpu_use(const GpuReport& gpu) {
  if (gpu.workloads.empty() && gpu.allocated > Milli{}) return "others' work";
  if (gpu.workloads.empty()) return gpu.foreign_process ? "a foreign process" : "free";
  std::vector<std::string> ids;
  ids.reserve(gpu.workloads.size());
  for (const std::int64_t id : gpu.workloads) ids.push_back(std::to_string(id));
  std::string users = formatted("workload{} {}", ids.size() == 1 ? "" : "s", join(ids, ", "));
  if (gpu.allocated == whole(1)) return users;
  return formatted("{} ({} of the card)", users, format_milli(gpu.allocated));
}

Result<> print_pools(const std::vector<PoolReport>& pools) {
  Table nodes({"POOL", "ENGINE", "NODE", "STATE", "GPUS", "CPUS", "MEMORY"});
  Table prices({"POOL", "PRICE/GPU_HOUR", "PRICE/CPU_HOUR", "PRICE/GI_HOUR"});
  Table drains({"POOL", "NODE", "DRAINED"});
  Table gpus({"POOL", "GPU", "MODEL", "MEMORY", "USE"});
  Table unenforced({"POOL", "NOT_ENFORCED", "WHY"});
  for (Table* table : {&drains, &gpus, &unenforced}) table->wrap_last_column();
  for (const PoolReport& pool : pools) {
    if (const Price& price = pool.price; price != Price{}) {
      prices.add({pool.name, format_money_briefly(price.gpu_hour),
                  format_money_briefly(price.cpu_hour), format_money_briefly(price.memory_hour)});
    }
    for (const NodeReport& node : pool.nodes) {
      nodes.add(node_row({pool.name, pool.engine}, node));
      if (node.drain) drains.add({pool.name, node.name, drain_text(node)});
      for (const GpuReport& gpu : node.gpus) {
        gpus.add({pool.name, std::to_string(gpu.index),
                  std::string(trim(gpu.model + (gpu.placeholder ? " (placeholder)" : ""))),
                  gpu.memory.count > 0 ? format_bytes_roughly(gpu.memory) : "", gpu_use(gpu)});
      }
      for (const EnforcementReport& limit : node.limits) {
        if (!limit.enforced) unenforced.add({pool.name, limit.limit, limit.detail});
      }
    }
  }
  TRY(nodes.print());
  for (const Table* table : {&prices, &drains, &gpus, &unenforced}) {
    if (table->empty()) continue;
    TRY(print("\n"));
    TRY(table->print());
  }
  return {};
}

Result<int> list_pools(Invocation& invocation) {
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.pools());
  return done(invocation.json() ? print_line(reply.json) : print_pools(reply->pools));
}

Result<int> list_nodes(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.nodes(page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"NODE", "STATE", "GPUS", "CPUS", "MEMORY", "POOL", "DRAINED"});
  table.wrap_last_column();
  for (const PoolNodeReport& node : reply->nodes) {
    std::vector<Cell> row = node_row({}, node);
    row.insert(row.end(), {node.pool, drain_text(node)});
    table.add(std::move(row));
  }
  return done(print_page(invocation, std::move(table), page, reply->nodes.size(), reply->total));
}

Result<int> drain(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.drain(name, {invocation.value("--reason")}));
  if (invocation.json()) return done(print_line(reply.json));
  Resources held;
  for (const PoolNodeReport& node : reply->nodes) held += node.allocated;
  return done(print_line(
      formatted("Node {} takes no new work. {}", printable(name),
                held == Resources{} ? "Nothing runs there." : "What runs there goes on.")));
}

Result<int> undrain(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.undrain(name));
  return done(print_line(
      invocation.json() ? reply.json : formatted("Node {} takes work again.", printable(name))));
}

Result<int> list_licenses(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.licenses(page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"LICENSE", "IN_USE", "TOTAL"});
  for (const LicenseReport& license : reply->licenses) {
    table.add({license.name, std::to_string(license.in_use), std::to_string(license.total)});
  }
  return done(print_page(invocation, std::move(table), page, reply->licenses.size(), reply->total));
}

}  // namespace

std::vector<Command> node_commands() {
  return {
      {.name = "pool list",
       .summary = "Show nodes and GPUs, and how much of each is allocated",
       .details = "Also names the limits that cannot be enforced.",
       .examples = {"drover pool list"},
       .run = list_pools},
      {.name = "node list",
       .usage = "[flags]",
       .summary = "List the nodes, and why any is drained",
       .examples = {"drover node list"},
       .flags = with_page_flags({}),
       .run = list_nodes},
      {.name = "node drain",
       .usage = "NODE [flags]",
       .summary = "Start nothing more on a node",
       .details = "What runs there goes on. This holds in every pool that the node serves.",
       .examples = {"drover node drain gpu1 --reason maintenance"},
       .flags = {{"--reason", "TEXT", "Why, for everybody to read"}},
       .least_operands = 1,
       .most_operands = 1,
       .run = drain},
      {.name = "node undrain",
       .usage = "NODE",
       .summary = "Let a drained node take work again",
       .examples = {"drover node undrain gpu1"},
       .least_operands = 1,
       .most_operands = 1,
       .run = undrain},
      {.name = "license list",
       .usage = "[flags]",
       .summary = "List the software licences, and how many are in use",
       .examples = {"drover license list"},
       .flags = with_page_flags({}),
       .run = list_licenses},
  };
}

}  // namespace drover::cli
