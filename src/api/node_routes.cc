// The routes about what workloads hold: nodes, GPUs and licences.

#include <algorithm>

#include "api/access.h"
#include "api/held_gpus.h"
#include "api/organization_change.h"
#include "api/route.h"
#include "base/text.h"
#include "model/organization_report.h"
#include "model/reorganizing.h"

namespace drover::api {
namespace {

std::vector<PoolNodeReport> all_nodes(const Call& call) {
  std::vector<PoolNodeReport> nodes;
  for (PoolReport& pool : visible_overview(call).pools) {
    for (NodeReport& node : pool.nodes) {
      nodes.push_back({std::move(node), pool.name, pool.mode, pool.partition});
    }
  }
  return nodes;
}

Result<> check_node_exists(const Call& call) {
  const std::vector<std::string> names = names_in(all_nodes(call));
  if (std::ranges::count(names, call.id) == 0) return no_such("node", call.id, names);
  return {};
}

/// One for each pool that it serves.
std::vector<PoolNodeReport> named_node(const Call& call) {
  std::vector<PoolNodeReport> nodes = all_nodes(call);
  std::erase_if(nodes, [&](const PoolNodeReport& node) { return node.name != call.id; });
  return nodes;
}

Result<> check_may_drain(const Call& call) {
  const std::vector<PoolNodeReport> nodes = named_node(call);
  if (nodes.empty()) return check_node_exists(call);
  if (std::ranges::count(nodes, PoolMode::dedicated, &PoolNodeReport::mode) > 0) return {};
  const bool is_slurms = nodes[0].partition.has_value();
  return fail(ErrorCode::Conflict,
              formatted("Drover cannot keep work off {}: pool {} is shared, so {} picks the nodes",
                        call.id, nodes[0].pool, is_slurms ? "Slurm" : "Kubernetes"),
              is_slurms ? "drain it with Slurm's own scontrol, or submit with Slurm's --exclude"
                        : "use `kubectl cordon`");
}

Result<> reply_with_node(Call& call) {
  std::vector<PoolNodeReport> nodes = named_node(call);
  const std::int64_t total = std::ssize(nodes);
  return call.reply_json(to_value(NodeList{std::move(nodes), total}));
}

Result<> list_nodes(Call& call) {
  const store::Window window = TRY(call.window());
  auto [items, total] = page_of(all_nodes(call), window);
  return call.reply_json(to_value(NodeList{std::move(items), total}));
}

Result<> drain(Call& call) {
  const auto request = TRY(from_value<DrainRequest>(*TRY(call.document())));
  TRY(check_may_drain(call));
  const Drain record{call.id, request.reason, call.caller.name, now()};
  TRY(change_organization(
      call, [&](Organization& organization) { return drain_node(organization, record); }));
  return reply_with_node(call);
}

Result<> undrain(Call& call) {
  // A drained node may have left its pool since.
  const bool is_drained = call.services.control.organization()->drain_of(call.id) != nullptr;
  if (!is_drained) TRY(check_node_exists(call));
  TRY(change_organization(call, [&](Organization& organization) -> Result<> {
    undrain_node(organization, call.id);
    return {};
  }));
  return reply_with_node(call);
}

Result<> list_held_gpus(Call& call) {
  const store::Window window = TRY(call.window());
  const auto only = TRY(call.parameter<std::int64_t>("workload"));
  auto [items, total] = page_of(held_gpus(call, only), window);
  return call.reply_json(to_value(HeldGpuList{std::move(items), total}));
}

Result<> list_licenses(Call& call) {
  const store::Window window = TRY(call.window());
  Licenses totals = call.services.control.config()->licenses;
  Licenses in_use = call.services.control.ask(
      [](const control::State& state) { return state.licenses_in_use(); });
  for (const auto& [name, count] : in_use) {
    if (count > 0) totals.emplace(name, 0);  // It has left the configuration, but is still held.
  }
  std::vector<LicenseReport> all;
  all.reserve(totals.size());
  for (const auto& [name, count] : totals) all.push_back({name, count, in_use[name]});
  auto [items, total] = page_of(std::move(all), window);
  return call.reply_json(to_value(LicenseList{std::move(items), total}));
}

}  // namespace

std::vector<Route> node_routes() {
  using enum Permission;
  constexpr Content nodes = json_of<NodeList>;
  return {
      Route("GET", "/api/v1/nodes", signed_in, list_nodes, "listNodes",
            "List the nodes of every pool")
          .paged()
          .gives(nodes),
      Route("POST", "/api/v1/nodes/{name}/drain", administrator, drain, "drainNode",
            "Start nothing more on a node; what runs there goes on")
          .takes(json_of<DrainRequest>)
          .gives(nodes),
      Route("POST", "/api/v1/nodes/{name}/undrain", administrator, undrain, "undrainNode",
            "Let a node take work again")
          .gives(nodes),
      Route("GET", "/api/v1/top/gpus", signed_in, list_held_gpus, "listHeldGpus",
            "List each card that a pod holds, and how it is used now")
          .takes({{"workload", "integer", "Only those of the workload with this id"}})
          .paged()
          .gives(json_of<HeldGpuList>),
      Route("GET", "/api/v1/licenses", signed_in, list_licenses, "listLicenses",
            "List the software licences, and how many of each are in use")
          .paged()
          .gives(json_of<LicenseList>),
  };
}

}  // namespace drover::api
