#include "slurm_commands/views/cluster.h"

#include <algorithm>

#include "base/text.h"
#include "slurm_commands/views/selection.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {

std::vector<NodeReport> Cluster::machines(const QueueReport* queue) const {
  std::vector<NodeReport> found;
  std::map<std::string, std::size_t> places;
  for (const PoolNodeReport& node : nodes) {
    if (queue && !queue->pools.empty() && std::ranges::count(queue->pools, node.pool) == 0)
      continue;
    if (queue && !queue->partition.empty() && node.partition && node.partition != queue->partition)
      continue;
    const auto [place, is_new] = places.try_emplace(node.name, found.size());
    if (is_new) {
      found.push_back(static_cast<const NodeReport&>(node));
      continue;
    }
    NodeReport& machine = found[place->second];
    if (node.state || machine.state) {  // Each of a cluster's pools has all of the machine.
      if (node.drain) machine.drain = node.drain;
      continue;
    }
    machine.capacity += node.capacity;
    machine.allocated += node.allocated;
    machine.gpus.insert(machine.gpus.end(), node.gpus.begin(), node.gpus.end());
  }
  return found;
}

Result<Cluster> load_cluster(client::Client& client) {
  Cluster cluster{TRY(client.queues()).value.queues};
  while (true) {
    NodeList page = TRY(client.nodes({client::largest_page, std::ssize(cluster.nodes)})).value;
    std::ranges::move(page.nodes, std::back_inserter(cluster.nodes));
    if (page.nodes.empty() || std::ssize(cluster.nodes) >= page.total) return cluster;
  }
}

Result<Words> machines_of(client::Client& client, const Cluster& cluster, Words hosts) {
  const auto is_machine = [&](const std::string& host) {
    return std::ranges::count(cluster.nodes, host, &NodeReport::name) > 0;
  };
  if (std::ranges::all_of(hosts, is_machine)) return hosts;
  const Selected selected = TRY(select_jobs(client, {.hosts = hosts, .query = {.live = true}}));
  for (const Job& job : selected.jobs) {
    for (const HostShare& pod : job.attempt.pods) {
      if (!is_machine(pod.host)) std::ranges::replace(hosts, pod.host, pod.node);
    }
  }
  return hosts;
}

std::string_view load_of(const NodeReport& node) {
  if (node.allocated == Resources{}) return "idle";
  return node.allocated.cpus < node.capacity.cpus ? "mixed" : "allocated";
}

std::string_view outage_of(const NodeReport& node) {
  if (!node.outage) return "";
  if (node.state && node.outage->starts_with(*node.state)) return *node.state;
  return "down";  // It may be idle, but in a partition that is down.
}

bool is_drained(const NodeReport& node) {
  return node.drain || outage_of(node).starts_with("drain");
}

std::string complete_state_of(const NodeReport& node) {
  const std::string_view outage = outage_of(node);
  const bool shows_load = outage.empty() || outage.starts_with("drain");
  return formatted("{}{}", shows_load ? load_of(node) : outage, is_drained(node) ? "+drain" : "");
}

std::string gres_of(const NodeReport& node, bool in_use) {
  std::map<std::string, std::int64_t> counts;
  // A cluster tells only how many cards are in use.
  std::int64_t unnumbered = node.state ? rounded_up(node.allocated.gpus) : 0;
  for (const GpuReport& gpu : node.gpus) {
    std::string model = gpu.model;
    std::ranges::replace(model, ' ', '_');
    counts[model] += !in_use || gpu.allocated > Milli{} || unnumbered-- > 0 ? 1 : 0;
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [model, count] : counts) {
    parts.push_back(formatted("gpu:{}{}{}", model, model.empty() ? "" : ":", count));
  }
  return parts.empty() ? "(null)" : join(parts, ",");
}

}  // namespace drover::slurm_commands
