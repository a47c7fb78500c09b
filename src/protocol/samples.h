#pragma once

// What a runner measures of its pod. The rules of messages.h hold here too, and a workload may be
// able to forge its own samples.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"
#include "base/quantity.h"
#include "base/time.h"

namespace drover::protocol {

/// Shares are in percent, and rates in bytes a second. What has no source is left out.
struct GpuSample {
  int index = 0;  ///< On the node, or in a Kubernetes pod.
  std::string uuid;
  std::optional<double> utilization;  ///< Of a shared card, the pod's own if the driver tells it.
  std::optional<Bytes> memory_used;   ///< Likewise.
  std::optional<Bytes> memory_total;
  std::optional<double> watts;
  std::optional<double> nvlink_sent;
  std::optional<double> nvlink_received;

  // The profiling set.
  std::optional<double> graphics;
  std::optional<double> sm_activity;
  std::optional<double> sm_occupancy;
  std::optional<double> tensor;
  std::optional<double> fp64;
  std::optional<double> fp32;
  std::optional<double> fp16;
  std::optional<double> memory_bandwidth;
  std::optional<double> pcie_sent;
  std::optional<double> pcie_received;

  static constexpr bool sparse = true;
};
DROVER_RECORD(GpuSample, (), index, uuid, utilization, memory_used, memory_total, watts,
              nvlink_sent, nvlink_received, graphics, sm_activity, sm_occupancy, tensor, fp64, fp32,
              fp16, memory_bandwidth, pcie_sent, pcie_received)

/// The keys of Sample::missing.
namespace topic {
inline constexpr std::string_view cpu = "cpu";
inline constexpr std::string_view memory = "memory";
inline constexpr std::string_view network = "network";
inline constexpr std::string_view gpu = "gpu";
inline constexpr std::string_view nvlink = "nvlink";
inline constexpr std::string_view profiling = "profiling";
}  // namespace topic

/// Rates are means over the `span` that ends `at`.
struct Sample {
  TimePoint at;
  Duration span{};
  std::optional<double> cpus;
  std::optional<Bytes> memory;  ///< Without the page cache that the kernel may drop.
  std::optional<double> received;
  std::optional<double> sent;
  std::vector<GpuSample> gpus;  ///< Each card that it is known to hold, with or without figures.

  int node_cpus = 0;
  Bytes node_memory;
  std::map<std::string, std::string> missing;  ///< By topic, a sentence that says why.

  static constexpr bool sparse = true;
};
DROVER_RECORD(Sample, (), at, span, cpus, memory, received, sent, gpus, node_cpus, node_memory,
              missing)

}  // namespace drover::protocol
