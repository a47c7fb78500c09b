#include "api/live_exposition.h"

#include <tuple>

#include "api/pods.h"
#include "gateway/gateway.h"
#include "monitor/monitor.h"
#include "serving/figures.h"

namespace drover::api {
namespace {

using protocol::GpuSample;
using telemetry::page_labels;
using telemetry::PageWriter;

constexpr std::size_t most_pods = 2000;
constexpr std::size_t most_services = 500;

using Samples = std::map<telemetry::Source, monitor::LatestSample>;

struct Tally {
  std::map<std::pair<WorkloadType, Phase>, std::int64_t> workloads;
  std::int64_t pending = 0;
  std::int64_t running = 0;
  std::optional<std::int64_t> idle_gpus;
};

struct ShownPod {
  std::string labels;
  const protocol::Sample* sample = nullptr;
};

struct LiveWork {
  std::map<std::pair<std::string, std::string>, Tally> tallies;  ///< By project and pool.
  std::vector<ShownPod> pods;
  std::int64_t pods_left_out = 0;
};

std::string labels_of(std::int64_t id, const std::string& name, const std::string& project,
                      const std::string& user) {
  return page_labels(
      {{"workload", std::to_string(id)}, {"name", name}, {"project", project}, {"user", user}});
}

LiveWork survey(const control::State& state, const Rights& rights, const Samples& samples) {
  LiveWork work;
  for (const auto& [id, live] : state.live_workloads()) {
    const Workload& workload = live.record();
    if (has_ended(workload.phase) || !rights.sees_workload(workload.project, workload.user)) {
      continue;
    }
    Tally& tally = work.tallies[{workload.project, workload.pool.value_or("")}];
    ++tally.workloads[{workload.type, workload.phase}];
    tally.pending += workload.runs.pending;
    tally.running += workload.runs.running;
    if (workload.idle_gpus) tally.idle_gpus = tally.idle_gpus.value_or(0) + *workload.idle_gpus;
  }
  for (const auto& [source, latest] : samples) {
    const auto live = state.live_workloads().find(source.workload);
    if (live == state.live_workloads().end()) continue;
    const Workload& workload = live->second.record();
    const auto found = live->second.runs().find(source.position);
    if (found == live->second.runs().end()) continue;
    const Run& run = found->second;
    const auto rank = static_cast<std::size_t>(source.rank);
    if (run.attempt != source.attempt || !has_pod(run.phase) || rank >= run.pods.size() ||
        !rights.sees_workload(workload.project, workload.user)) {
      continue;
    }
    if (work.pods.size() == most_pods) {
      ++work.pods_left_out;
      continue;
    }
    const std::string own = page_labels({{"pod", pod_name(workload, run, rank)},
                                         {"pool", run.pods[rank].pool},
                                         {"node", run.pods[rank].node}});
    work.pods.push_back(
        {labels_of(workload.id, workload.name, workload.project, workload.user) + ',' + own,
         &latest.sample});
  }
  return work;
}

void add_tally(const std::string& labels, const Tally& tally, PageWriter& page) {
  for (const auto& [kind, count] : tally.workloads) {
    page.add({"drover_workloads", "Workloads that have not ended."},
             labels + ',' +
                 page_labels({{"type", name_of(kind.first)}, {"phase", name_of(kind.second)}}),
             static_cast<double>(count));
  }
  page.add({"drover_runs_pending", "Runs that wait to start."}, labels,
           static_cast<double>(tally.pending));
  page.add({"drover_runs_running", "Runs that have pods."}, labels,
           static_cast<double>(tally.running));
  if (!tally.idle_gpus) return;
  page.add({"drover_idle_gpus", "GPUs that workloads hold and leave idle."}, labels,
           static_cast<double>(*tally.idle_gpus));
}

std::optional<double> number_of(std::optional<Bytes> size) {
  return size ? std::optional(static_cast<double>(size->count)) : std::nullopt;
}

std::optional<double> ratio_of(std::optional<double> percent) {
  return percent ? std::optional(*percent / 100) : std::nullopt;
}

using Gauge = std::tuple<std::string_view, std::string_view, std::optional<double>>;

void add_gauges(PageWriter& page, const std::string& labels, std::initializer_list<Gauge> gauges) {
  for (const auto& [name, help, value] : gauges) {
    if (value) page.add({name, help}, labels, *value);
  }
}

void add_pod(const ShownPod& pod, PageWriter& page) {
  const protocol::Sample& sample = *pod.sample;
  add_gauges(page, pod.labels,
             {{"drover_pod_cpu_cores", "CPUs that the pod keeps busy.", sample.cpus},
              {"drover_pod_memory_bytes", "Memory that the pod uses.", number_of(sample.memory)},
              {"drover_pod_received_bytes_per_second", "The pod's traffic in.", sample.received},
              {"drover_pod_sent_bytes_per_second", "The pod's traffic out.", sample.sent}});
  for (const GpuSample& gpu : sample.gpus) {
    add_gauges(
        page, pod.labels + ',' + page_labels({{"gpu", std::to_string(gpu.index)}}),
        {{"drover_gpu_utilization_ratio", "How busy the pod's GPU is.", ratio_of(gpu.utilization)},
         {"drover_gpu_memory_used_bytes", "GPU memory in use.", number_of(gpu.memory_used)},
         {"drover_gpu_memory_size_bytes", "The card's memory.", number_of(gpu.memory_total)},
         {"drover_gpu_power_watts", "The card's power draw.", gpu.watts},
         {"drover_gpu_sm_activity_ratio", "How busy its SMs are.", ratio_of(gpu.sm_activity)},
         {"drover_gpu_tensor_activity_ratio", "How busy its tensor cores are.",
          ratio_of(gpu.tensor)}});
  }
}

void add_service(const serving::Figures& service, PageWriter& page) {
  const std::string labels =
      labels_of(service.workload, service.name, service.project, service.user);
  for (const auto& [outcome, count] :
       {std::pair("succeeded", service.succeeded), std::pair("failed", service.failed)}) {
    page.add({"drover_service_requests_total", "Requests to the service that have ended."},
             labels + ',' + page_labels({{"outcome", outcome}}), static_cast<double>(count));
  }
  add_gauges(page, labels,
             {{"drover_service_requests_running", "Requests at its replicas.", service.running},
              {"drover_service_requests_waiting", "Requests in the gateway.", service.waiting},
              {"drover_service_replicas_desired", "Replicas that it should have.", service.desired},
              {"drover_service_replicas_ready", "Replicas that take requests.", service.ready}});
  const auto add = [&](const PageWriter::Family& family, const serving::Histogram& times) {
    page.add_histogram(family, labels, serving::Histogram::bounds(), times.counts,
                       std::chrono::duration<double>(times.sum).count());
  };
  add({"drover_service_request_duration_seconds", "Time to the end of a reply."}, service.latency);
  add({"drover_service_first_token_seconds", "Time to the first byte of a streamed reply's body."},
      service.first_token);
}

}  // namespace

void expose_live_work(const Call& call, PageWriter& page) {
  const Samples samples = call.services.monitor.latest();
  const LiveWork work = call.services.control.ask(
      [&](const control::State& state) { return survey(state, call.rights, samples); });
  for (const auto& [place, tally] : work.tallies) {
    add_tally(page_labels({{"project", place.first}, {"pool", place.second}}), tally, page);
  }
  for (const ShownPod& pod : work.pods) add_pod(pod, page);

  std::size_t services = 0;
  for (const serving::Figures& service : call.services.gateway.service_figures()) {
    if (!call.rights.sees_workload(service.project, service.user)) continue;
    if (services < most_services) add_service(service, page);
    ++services;
  }
  constexpr PageWriter::Family left_out{"drover_left_out", "How many are too many for this page."};
  page.add(left_out, page_labels({{"kind", "pod"}}), static_cast<double>(work.pods_left_out));
  page.add(left_out, page_labels({{"kind", "service"}}),
           static_cast<double>(services - std::min(services, most_services)));
}

}  // namespace drover::api
