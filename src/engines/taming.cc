#include "engines/taming.h"

#include <algorithm>

#include "base/text.h"
#include "protocol/result_reader.h"

namespace drover::engines {
namespace {

using protocol::GpuSample;

constexpr int most_cpus = 100'000;
constexpr int most_gpus = 64;
constexpr double most_watts = 100'000;
constexpr double fastest_rate = 1e15;
constexpr Bytes most_memory{1LL << 50};
constexpr Bytes most_traffic{1LL << 60};
constexpr std::size_t longest_text = 500;
constexpr std::size_t longest_uuid = 100;

template <class T>
void hold_to(std::optional<T>& figure, T most) {
  if (figure && !(*figure >= T{} && *figure <= most)) figure.reset();
}

void tame(GpuSample& gpu) {
  gpu.uuid = printable(gpu.uuid.substr(0, longest_uuid));
  for (auto* size : {&gpu.memory_used, &gpu.memory_total}) hold_to(*size, most_memory);
  for (auto* share : {&gpu.utilization, &gpu.graphics, &gpu.sm_activity, &gpu.sm_occupancy,
                      &gpu.tensor, &gpu.fp64, &gpu.fp32, &gpu.fp16, &gpu.memory_bandwidth}) {
    hold_to(*share, 100.001);
  }
  for (auto* rate : {&gpu.nvlink_sent, &gpu.nvlink_received, &gpu.pcie_sent, &gpu.pcie_received}) {
    hold_to(*rate, fastest_rate);
  }
  hold_to(gpu.watts, most_watts);
}

}  // namespace

std::optional<Consumption> tamed(std::optional<Consumption> used) {
  constexpr double longest = std::chrono::duration<double>(longest_duration).count();
  if (!used || !(used->seconds > 0 && used->seconds <= longest)) return std::nullopt;
  const double seconds = std::max(used->seconds, 1.0);
  hold_to(used->cpu_seconds, seconds * most_cpus);
  hold_to<double>(used->peak_cpus, most_cpus);
  for (auto* size : {&used->peak_memory, &used->peak_gpu_memory, &used->gpu_memory}) {
    hold_to(*size, most_memory);
  }
  for (auto* size : {&used->received, &used->sent}) hold_to(*size, most_traffic);
  hold_to(used->gpu_utilization, 100.001);
  hold_to(used->gpus_used, most_gpus);
  hold_to(used->gpu_joules, seconds * most_gpus * most_watts);
  return used;
}

RunResults tamed(const RunResults& results) {
  protocol::ResultReader reader;
  for (const auto& [name, value] : results) reader.add(name, value);
  return reader.results();
}

std::string tamed_text(std::string_view text) {
  constexpr std::size_t longest_message = 800;
  return printable(text.substr(0, longest_message));
}

protocol::Sample tamed(protocol::Sample sample) {
  sample.span = std::clamp<Duration>(sample.span, 0ms, std::chrono::days(1));
  hold_to<double>(sample.cpus, most_cpus);
  hold_to(sample.memory, most_memory);
  for (auto* rate : {&sample.received, &sample.sent}) hold_to(*rate, fastest_rate);
  sample.node_cpus = std::clamp(sample.node_cpus, 0, most_cpus);
  sample.node_memory = std::clamp(sample.node_memory, Bytes{}, most_memory);

  std::erase_if(sample.gpus, [](const GpuSample& gpu) { return gpu.index < 0 || gpu.index > 255; });
  sample.gpus.resize(std::min<std::size_t>(sample.gpus.size(), most_gpus));
  for (GpuSample& gpu : sample.gpus) tame(gpu);

  namespace topic = protocol::topic;
  const auto topics = {topic::cpu, topic::memory, topic::network,
                       topic::gpu, topic::nvlink, topic::profiling};
  std::erase_if(sample.missing,
                [&](const auto& entry) { return std::ranges::count(topics, entry.first) == 0; });
  for (auto& [name, text] : sample.missing) text = printable(text.substr(0, longest_text));
  return sample;
}

}  // namespace drover::engines
