#include "api/held_gpus.h"

#include <algorithm>

#include "api/pods.h"
#include "model/allotment.h"
#include "monitor/monitor.h"

namespace drover::api {
namespace {

/// Where a cluster picks the cards, a pod's are known only by their order.
const protocol::GpuSample* reading_of(const protocol::Sample& sample, std::optional<int> index,
                                      std::size_t place) {
  if (!index) return place < sample.gpus.size() ? &sample.gpus[place] : nullptr;
  const auto found = std::ranges::find(sample.gpus, *index, &protocol::GpuSample::index);
  return found == sample.gpus.end() ? nullptr : &*found;
}

class Survey {
 public:
  Survey(const Config& config, const std::vector<Node>& nodes,
         const std::map<telemetry::Source, monitor::LatestSample>& samples)
      : config_(config), allotter_(config, nodes), samples_(samples) {}

  void add(const Workload& workload, const Run& run, std::size_t rank,
           std::vector<HeldGpu>& held) const {
    const PodRecord& pod = run.pods[rank];
    const std::int64_t cards =
        pod.gpus.empty() ? pod.resources.gpus.count / whole(1).count : std::ssize(pod.gpus);
    if (cards == 0) return;
    HeldGpu each{
        workload.id, workload.name, workload.project, workload.user, pod_name(workload, run, rank),
        pod.pool,    pod.node};
    each.allocated = {pod.resources.gpus.count / cards};
    if (const auto memory = allotter_.gpu_memory_of(pod)) {
      each.memory_allocated = Bytes{memory->count / cards};
    }
    const auto latest =
        samples_.find({workload.id, run.position, run.attempt, static_cast<int>(rank)});
    for (std::size_t place = 0; place < static_cast<std::size_t>(cards); ++place) {
      HeldGpu& gpu = held.emplace_back(each);
      if (!pod.gpus.empty()) gpu.index = pod.gpus[place];
      if (latest != samples_.end()) add_use(run, latest->second, place, gpu);
    }
  }

 private:
  void add_use(const Run& run, const monitor::LatestSample& latest, std::size_t place,
               HeldGpu& gpu) const {
    const protocol::GpuSample* reading = reading_of(latest.sample, gpu.index, place);
    if (reading == nullptr || latest.sample.at < fresh_since_) return;
    gpu.utilization = reading->utilization;
    gpu.memory = reading->memory_used;
    gpu.watts = reading->watts;
    const auto idle = latest.idle_since.find(reading->index);
    if (idle == latest.idle_since.end() || !run.started_at) return;
    const TimePoint since = std::max(idle->second, *run.started_at);
    if (latest.sample.at - since >= config_.metrics.gpu_idle_after) gpu.idle_since = since;
  }

  const Config& config_;
  Allotter allotter_;
  const std::map<telemetry::Source, monitor::LatestSample>& samples_;
  TimePoint fresh_since_ = now() - 1min - 3 * config_.metrics.interval;
};

}  // namespace

std::vector<HeldGpu> held_gpus(const Call& call, std::optional<std::int64_t> only) {
  const auto config = call.services.control.config();
  const auto samples = call.services.monitor.latest();
  return call.services.control.ask([&](const control::State& state) {
    const Survey survey(*config, state.scheduler().world().cluster().nodes(), samples);
    std::vector<HeldGpu> held;
    const auto& tickets = state.allocations().tickets();
    const auto end = tickets.upper_bound({only.value_or(INT64_MAX), INT64_MAX});
    for (auto each = tickets.lower_bound({only.value_or(0), 0}); each != end; ++each) {
      const auto& place = each->first;
      const auto live = state.live_workloads().find(place.first);
      if (live == state.live_workloads().end()) continue;
      const Workload& workload = live->second.record();
      const auto run = live->second.runs().find(place.second);
      if (run == live->second.runs().end() || !has_pod(run->second.phase) ||
          !call.rights.sees_workload(workload.project, workload.user)) {
        continue;
      }
      for (std::size_t rank = 0; rank < run->second.pods.size(); ++rank) {
        survey.add(workload, run->second, rank, held);
      }
    }
    return held;
  });
}

}  // namespace drover::api
