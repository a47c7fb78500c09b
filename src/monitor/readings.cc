#include "monitor/readings.h"

#include <cmath>
#include <set>

#include "engines/taming.h"
#include "telemetry/series_names.h"

namespace drover::monitor {
namespace {

using protocol::GpuSample;
namespace series = telemetry::series;

/// A node's clock may be this far ahead, and still be believed.
constexpr Duration most_skew = 2s;

struct GpuFigure {
  std::string_view name;
  std::optional<double> GpuSample::* member;
  bool is_rate = false;
};

constexpr std::array gpu_figures{
    GpuFigure{series::gpu_utilization, &GpuSample::utilization},
    GpuFigure{series::gpu_watts, &GpuSample::watts},
    GpuFigure{series::nvlink_sent, &GpuSample::nvlink_sent, true},
    GpuFigure{series::nvlink_received, &GpuSample::nvlink_received, true},
    GpuFigure{series::gpu_graphics, &GpuSample::graphics},
    GpuFigure{series::sm_activity, &GpuSample::sm_activity},
    GpuFigure{series::sm_occupancy, &GpuSample::sm_occupancy},
    GpuFigure{series::tensor, &GpuSample::tensor},
    GpuFigure{series::fp64, &GpuSample::fp64},
    GpuFigure{series::fp32, &GpuSample::fp32},
    GpuFigure{series::fp16, &GpuSample::fp16},
    GpuFigure{series::gpu_memory_bandwidth, &GpuSample::memory_bandwidth},
    GpuFigure{series::pcie_sent, &GpuSample::pcie_sent, true},
    GpuFigure{series::pcie_received, &GpuSample::pcie_received, true},
};

double to_thousandths(double value) {
  return std::round(value * 1000) / 1000;
}

}  // namespace

bool tame(protocol::Sample& sample, TimePoint now) {
  sample = engines::tamed(std::move(sample));
  if (sample.at > now + most_skew) sample.at = now;
  std::set<int> seen;
  std::erase_if(sample.gpus, [&](const GpuSample& gpu) { return !seen.insert(gpu.index).second; });
  return sample.span > 0ms && sample.at > TimePoint();
}

std::vector<telemetry::Reading> readings_of(const protocol::Sample& sample) {
  std::vector<telemetry::Reading> readings;
  std::string label;
  const auto add = [&](std::string_view name, double value) {
    readings.push_back({name, label, value});
  };
  const auto add_size = [&](std::string_view name, std::optional<Bytes> size) {
    if (size) add(name, static_cast<double>(size->count));
  };
  if (sample.cpus) add(series::cpus, to_thousandths(*sample.cpus));
  add_size(series::memory, sample.memory);
  if (sample.received) add(series::received, std::round(*sample.received));
  if (sample.sent) add(series::sent, std::round(*sample.sent));
  if (sample.node_cpus > 0) add(series::node_cpus, sample.node_cpus);
  if (sample.node_memory > Bytes{}) add_size(series::node_memory, sample.node_memory);
  for (const GpuSample& gpu : sample.gpus) {
    label = std::to_string(gpu.index);
    add_size(series::gpu_memory_used, gpu.memory_used);
    add_size(series::gpu_memory_total, gpu.memory_total);
    for (const GpuFigure& figure : gpu_figures) {
      const std::optional<double>& value = gpu.*figure.member;
      if (!value) continue;
      add(figure.name, figure.is_rate ? std::round(*value) : to_thousandths(*value));
    }
  }
  return readings;
}

}  // namespace drover::monitor
