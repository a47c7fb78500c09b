#include <algorithm>

#include "base/text.h"
#include "control/dependencies.h"
#include "control/state.h"

namespace drover::control {
namespace {

std::string describe_shortage(const Workload& workload, const scheduler::NotFree& shortage) {
  if (shortage.has_most_pods) return "The node runs as many pods as the server has open files for";
  if (workload.exclusive) return "It needs a whole node, and others are running there";
  const Resources& free = shortage.free;
  std::vector<std::string> needs;
  if (workload.gpus > free.gpus) {
    const std::string foreign =
        shortage.foreign_gpus == 0 ? ""
                                   : formatted(", {} in use outside Drover", shortage.foreign_gpus);
    needs.push_back(formatted("{} ({} free{})", amount_of(workload.gpus, "GPU"),
                              format_milli(free.gpus), foreign));
  }
  if (workload.cpus > free.cpus) {
    needs.push_back(
        formatted("{} ({} free)", amount_of(workload.cpus, "CPU"), format_milli(free.cpus)));
  }
  if (workload.memory > free.memory) {
    needs.push_back(formatted("{} of memory ({} free)", format_bytes(workload.memory),
                              format_bytes_roughly(free.memory)));
  }
  return needs.empty() ? "It is about to start" : "It needs " + join(needs, " and ");
}

Explanation explain_obstacle(const Workload& workload, const scheduler::Obstacle& obstacle) {
  if (const auto* behind = std::get_if<scheduler::Behind>(&obstacle)) {
    return {Reason::Priority,
            formatted("Workload {} is ahead of it in the queue", behind->workload)};
  }
  if (const auto* shortage = std::get_if<scheduler::NotFree>(&obstacle)) {
    return {Reason::Resources, describe_shortage(workload, *shortage)};
  }
  return {Reason::NeverFits,
          "No node of its pools is large enough any more; change its request with `drover update`"};
}

NodeReport report_on(const Node& node, const scheduler::NodeUse& use) {
  NodeReport report{.name = node.name, .capacity = node.capacity(), .allocated = use.allocated};
  for (const Gpu& gpu : node.gpus) {
    const auto holder = use.gpu_holders.find(gpu.index);
    report.gpus.push_back(
        {gpu, holder == use.gpu_holders.end() ? std::nullopt : std::optional(holder->second)});
  }
  report.limits = drover::report_on(node.limits);
  return report;
}

}  // namespace

/// Why it does not even ask for room.
std::optional<Explanation> State::explain_gate(const LiveWorkload& workload) const {
  const Workload& record = workload.record();
  if (record.runs.pending == 0 || workload.demand(now_) > 0) return std::nullopt;
  if (!record.waits.empty()) {
    const Wait& first = record.waits[0];
    std::string message = "It waits for " + describe(first);
    if (!has(first.workload)) message += ", which is stopped";
    if (record.waits.size() > 1) message += formatted(", and for {} more", record.waits.size() - 1);
    return Explanation{Reason::Dependency, message};
  }
  if (record.begin > now_) {
    return Explanation{Reason::BeginTime, "It may begin at " + format_time(*record.begin),
                       record.begin};
  }
  if (record.array && record.array->parallel() == record.runs.running) {
    return Explanation{Reason::ArrayLimit,
                       formatted("The array may run only {} at once", record.runs.running)};
  }
  return Explanation{Reason::BackOff, record.message, workload.next_wake(now_)};
}

std::map<std::int64_t, Explanation> State::explain(const std::vector<std::int64_t>& ids) const {
  std::map<std::int64_t, Explanation> explanations;
  for (const auto& [id, obstacle] : scheduler_.explain(ids)) {
    explanations.emplace(id, explain_obstacle(workloads_.at(id).record(), obstacle));
  }
  for (const std::int64_t id : ids) {
    const auto entry = workloads_.find(id);
    if (entry == workloads_.end()) continue;
    if (auto gate = explain_gate(entry->second)) explanations.emplace(id, std::move(*gate));
  }
  return explanations;
}

Overview State::overview() const {
  Overview overview;
  for (const Node& node : scheduler_.nodes()) {
    if (overview.pools.empty() || overview.pools.back().name != node.pool) {
      overview.pools.push_back({.name = node.pool});
    }
    overview.pools.back().nodes.push_back(report_on(node, scheduler_.use_of(node)));
  }
  for (const auto& [id, workload] : workloads_) {
    overview.pending += workload.record().runs.pending;
    overview.running += workload.record().runs.running;
  }
  return overview;
}

std::vector<engines::KnownPod> State::pods() const {
  std::vector<engines::KnownPod> pods;
  for (const auto& [id, workload] : workloads_) {
    for (const auto& [position, run] : workload.runs()) {
      if (!has_pod(run.phase)) continue;
      pods.push_back({pod_key(workload.record(), run), run.handle, *run.placement,
                      run.phase == Phase::Stopping});
    }
  }
  return pods;
}

}  // namespace drover::control
