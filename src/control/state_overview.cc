// What the pools and their nodes look like just now.

#include <algorithm>

#include "control/state.h"
#include "model/site.h"

namespace drover::control {
namespace {

/// The pods of one run have the same part of each of their cards.
Milli share_of_card(const std::vector<Placement>& pods) {
  const auto pod =
      std::ranges::find_if(pods, [](const Placement& each) { return !each.gpus.empty(); });
  return {pod->resources.gpus.count / std::ssize(pod->gpus)};
}

NodeReport report_on(const scheduler::World& world, std::size_t host,
                     const std::function<bool(std::int64_t)>& is_named) {
  const Node& node = world.cluster().nodes()[host];
  NodeReport report{.name = node.name, .capacity = node.capacity(), .allocated = node.foreign};
  if (!node.state.empty()) report.state = node.state;
  if (!node.outage.empty()) report.outage = node.outage;
  for (const Gpu& gpu : node.gpus) report.gpus.push_back({gpu});
  for (const scheduler::Stay& stay : world.cluster().hosts()[host].stays) {
    const scheduler::Holder& holder = world.holders()[stay.ticket];
    if (holder.stage == scheduler::Holder::Stage::promised) continue;
    report.allocated += {whole(stay.slot.unnumbered_gpus), {stay.slot.cpus}, {stay.slot.memory}};
    for (const scheduler::Slot::Part& part : stay.slot.parts) {
      GpuReport& gpu = report.gpus[part.card];
      const Milli share = share_of_card(holder.pods);
      if (std::ranges::count(gpu.workloads, holder.job) == 0) gpu.workloads.push_back(holder.job);
      gpu.allocated += share;
      if (stay.slot.pods > 0) report.allocated.gpus += share;
    }
  }
  for (GpuReport& gpu : report.gpus) {
    std::erase_if(gpu.workloads, std::not_fn(is_named));
    std::ranges::sort(gpu.workloads);
    if (!gpu.workloads.empty()) gpu.workload = gpu.workloads[0];
  }
  if (node.picks_gpus) {
    // A run that its engine keeps waiting counts on the node that it is to have.
    const Resources& all = report.capacity;
    Resources& held = report.allocated;
    held = {std::min(held.gpus, all.gpus), std::min(held.cpus, all.cpus),
            std::min(held.memory, all.memory)};
  }
  report.limits = drover::report_on(node.limits);
  return report;
}

PoolReport report_on(const std::string& name, const Config& config) {
  PoolReport report{.name = name};
  const auto pool = std::ranges::find(config.pools, name, &PoolConfig::name);
  if (pool == config.pools.end()) return report;
  report.engine = name_of(pool->engine);
  report.price = pool->price;
  if (pool->is_shared()) report.mode = PoolMode::shared;
  if (pool->work_dir.empty()) return report;
  report.work_dir = pool->work_dir;
  if (!pool->partition.empty()) {
    report.partition = pool->partition;
  } else if (const Partition* usual = config.site ? config.site->partition("") : nullptr) {
    report.partition = usual->name;
  }
  return report;
}

}  // namespace

Overview State::overview(const std::function<bool(const WorkloadHeader&)>& is_shown) const {
  const auto is_named = [&](std::int64_t id) {
    return !is_shown || (has(id) && is_shown(workloads_.at(id).record()));
  };
  Overview overview;
  for (const scheduler::Pool& pool : scheduler_.world().cluster().pools()) {
    PoolReport& report = overview.pools.emplace_back(report_on(pool.name, *config_));
    report.nodes.reserve(pool.hosts.size());
    for (const std::size_t host : pool.hosts) {
      NodeReport& node = report.nodes.emplace_back(report_on(scheduler_.world(), host, is_named));
      const Drain* drain = organization_->drain_of(node.name);
      if (drain != nullptr && !pool.is_shared) node.drain = *drain;
    }
  }
  for (const auto& [id, workload] : workloads_) {
    if (is_shown && !is_shown(workload.record())) continue;
    overview.pending += workload.record().runs.pending;
    overview.running += workload.record().runs.running;
  }
  return overview;
}

}  // namespace drover::control
