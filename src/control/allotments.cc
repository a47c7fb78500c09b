#include "control/allotments.h"

namespace drover::control {

Allotments allotments_of(const State& state, const Config& config) {
  const Allotter allotter(config, state.scheduler().world().cluster().nodes());
  Allotments allotments;
  for (const auto& [place, ticket] : state.allocations().tickets()) {
    const auto workload = state.live_workloads().find(place.first);
    if (workload == state.live_workloads().end()) continue;
    const auto run = workload->second.runs().find(place.second);
    if (run != workload->second.runs().end()) allotter.add(run->second, allotments);
  }
  return allotments;
}

}  // namespace drover::control
