// The commands about what workloads hold: pools, nodes and licences.

#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"
#include "cli/node_display.h"

namespace drover::cli {
namespace {

using client::Client;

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
  return done(
      print_page(invocation, table_of(reply->nodes), page, reply->nodes.size(), reply->total));
}

std::string_view cluster_of(const PoolNodeReport& node) {
  return node.partition ? "Slurm" : "Kubernetes";
}

Result<int> drain(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.drain(name, {invocation.value("--reason")}));
  if (invocation.json()) return done(print_line(reply.json));
  Resources held;
  std::vector<std::string> others;
  std::string_view cluster;
  for (const PoolNodeReport& node : reply->nodes) {
    held += node.allocated;
    if (node.state) cluster = cluster_of(node);
    if (node.state && others.empty()) others.emplace_back("jobs that are submitted straight to it");
    if (node.mode == PoolMode::shared) others.push_back("those of shared pool " + node.pool);
  }
  TRY(print_line(
      formatted("Node {} takes no new work. {}", printable(name),
                held == Resources{} ? "Nothing runs there." : "What runs there goes on.")));
  if (others.empty()) return 0;
  return done(print_line(printable(
      formatted("{} is not told, and may still put there {}.", cluster, join(others, ", and ")))));
}

Result<int> undrain(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.undrain(name));
  if (invocation.json()) return done(print_line(reply.json));
  for (const PoolNodeReport& node : reply->nodes) {
    if (!node.outage) continue;
    return done(print_line(
        printable(formatted("Node {} is not drained here, but {} starts nothing there: {}", name,
                            cluster_of(node), *node.outage))));
  }
  return done(print_line(formatted("Node {} takes work again.", printable(name))));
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
       .details = "Also names the limits that cannot be enforced. A cluster's nodes are summed up "
                  "by state.",
       .examples = {"drover pool list"},
       .run = list_pools},
      {.name = "node list",
       .usage = "[flags]",
       .summary = "List the nodes, and why any takes no work",
       .examples = {"drover node list"},
       .flags = with_page_flags({}),
       .run = list_nodes},
      {.name = "node drain",
       .usage = "NODE [flags]",
       .summary = "Start nothing more on a node",
       .details = "What runs there goes on. This holds in every dedicated pool that the node "
                  "serves. In a shared pool the cluster picks the nodes, so drain it there.",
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
