#include "monitor/dcgm_page.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>

#include "base/text.h"
#include "net/tcp.h"
#include "net/web_url.h"
#include "protocol/gpu_report.h"
#include "telemetry/page_fetch.h"
#include "telemetry/prometheus_text.h"

namespace drover::monitor {
namespace {

using protocol::GpuSample;
namespace topic = protocol::topic;

constexpr Duration patience = 5s;
constexpr std::size_t largest_page = 4 << 20;
constexpr std::int64_t most_cards = 256;
constexpr std::size_t most_pods = 64;
constexpr std::size_t longest_label = 253;
constexpr std::size_t most_named = 3;

// DCGM marks a blank with a huge number.
constexpr double highest_rate = 1e14;
constexpr double most_mebibytes = 1e9;

struct Field {
  std::string_view name;
  std::string_view topic;
  std::optional<double> GpuSample::* level;
  double factor = 100;
  double highest = 100;
};

constexpr std::array<Field, 14> fields{{
    {"DCGM_FI_DEV_GPU_UTIL", topic::gpu, &GpuSample::utilization, 1},
    {"DCGM_FI_DEV_POWER_USAGE", topic::gpu, &GpuSample::watts, 1, 1e5},
    {"DCGM_FI_PROF_NVLINK_TX_BYTES", topic::nvlink, &GpuSample::nvlink_sent, 1, highest_rate},
    {"DCGM_FI_PROF_NVLINK_RX_BYTES", topic::nvlink, &GpuSample::nvlink_received, 1, highest_rate},
    {"DCGM_FI_PROF_GR_ENGINE_ACTIVE", topic::profiling, &GpuSample::graphics},
    {"DCGM_FI_PROF_SM_ACTIVE", topic::profiling, &GpuSample::sm_activity},
    {"DCGM_FI_PROF_SM_OCCUPANCY", topic::profiling, &GpuSample::sm_occupancy},
    {"DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", topic::profiling, &GpuSample::tensor},
    {"DCGM_FI_PROF_PIPE_FP64_ACTIVE", topic::profiling, &GpuSample::fp64},
    {"DCGM_FI_PROF_PIPE_FP32_ACTIVE", topic::profiling, &GpuSample::fp32},
    {"DCGM_FI_PROF_PIPE_FP16_ACTIVE", topic::profiling, &GpuSample::fp16},
    {"DCGM_FI_PROF_DRAM_ACTIVE", topic::profiling, &GpuSample::memory_bandwidth},
    {"DCGM_FI_PROF_PCIE_TX_BYTES", topic::profiling, &GpuSample::pcie_sent, 1, highest_rate},
    {"DCGM_FI_PROF_PCIE_RX_BYTES", topic::profiling, &GpuSample::pcie_received, 1, highest_rate},
}};
constexpr std::array topics{topic::gpu, topic::nvlink, topic::profiling};
constexpr std::string_view memory_prefix = "DCGM_FI_DEV_FB_";

/// The second name is that of the exporter's old format.
std::string label_of(const telemetry::PageLine& line, std::string_view name, std::string_view old) {
  const std::string value = line.label(name);
  return (value.empty() ? line.label(old) : value).substr(0, longest_label);
}

struct Draft {
  DcgmCard card;
  std::map<std::string, Bytes, std::less<>> memory;  ///< USED, FREE, RESERVED and TOTAL.

  void take(const telemetry::PageLine& line) {
    card.figures.uuid = label_of(line, "UUID", "uuid");
    if (std::string pod = label_of(line, "pod", "pod_name");
        !pod.empty() && card.pods.size() < most_pods) {
      card.pods.emplace(label_of(line, "namespace", "pod_namespace"), std::move(pod));
    }
    if (!(line.value >= 0)) return;
    for (const Field& field : fields) {
      // A ratio may be a little over 1.
      if (field.name != line.name || line.value * field.factor > 1.1 * field.highest) continue;
      card.figures.*field.level = std::min(line.value * field.factor, field.highest);
    }
    if (!line.name.starts_with(memory_prefix) || line.value > most_mebibytes) return;
    const std::string_view part = line.name.substr(memory_prefix.size());
    if (is_among(part, "USED FREE RESERVED TOTAL")) {
      memory[std::string(part)] = mebibytes(static_cast<std::int64_t>(line.value));
    }
  }

  DcgmCard finish(int index) {
    card.figures.index = index;
    if (memory.contains("USED")) card.figures.memory_used = memory["USED"];
    if (memory.contains("TOTAL")) {
      card.figures.memory_total = memory["TOTAL"];
    } else if (memory.contains("USED") && memory.contains("FREE")) {
      card.figures.memory_total = memory["USED"] + memory["FREE"] + memory["RESERVED"];
    }
    return std::move(card);
  }
};

/// The names of the fields that some card of the sample lacks.
std::vector<std::string> lacking(const protocol::Sample& sample, std::string_view name) {
  const auto is_lacking = [&](auto member) {
    return sample.gpus.empty() ||
           std::ranges::any_of(sample.gpus, [&](const GpuSample& gpu) { return !(gpu.*member); });
  };
  std::vector<std::string> names;
  for (const Field& field : fields) {
    if (field.topic == name && is_lacking(field.level)) names.emplace_back(field.name);
  }
  if (name == topic::gpu && is_lacking(&GpuSample::memory_used)) {
    names.push_back(formatted("{}USED", memory_prefix));
  }
  return names;
}

/// Without NVML, only the exporter knows which cards Kubernetes gave a pod.
void find_pods_cards(protocol::Sample& sample, const GpuPlace& place,
                     const std::vector<DcgmCard>& cards) {
  const auto is_known = [](const GpuSample& gpu) { return !gpu.uuid.empty(); };
  if (std::ranges::any_of(sample.gpus, is_known)) return;
  sample.gpus.clear();
  for (const DcgmCard& card : cards) {
    if (!card.pods.contains({place.namespace_, place.pod})) continue;
    sample.gpus.push_back(
        {.index = static_cast<int>(sample.gpus.size()), .uuid = card.figures.uuid});
  }
}

/// False if the page lacks a card of the pod's.
bool merge(protocol::Sample& sample, const GpuPlace& place, const std::vector<DcgmCard>& cards) {
  if (!place.namespace_.empty()) find_pods_cards(sample, place, cards);
  bool has_all = !sample.gpus.empty();
  for (GpuSample& gpu : sample.gpus) {
    const auto found = std::ranges::find_if(cards, [&](const DcgmCard& card) {
      return gpu.uuid.empty() ? card.figures.index == gpu.index : card.figures.uuid == gpu.uuid;
    });
    has_all = has_all && found != cards.end();
    if (found == cards.end()) continue;
    for (const Field& field : fields) {
      if (!(gpu.*field.level)) gpu.*field.level = found->figures.*field.level;
    }
    if (!gpu.memory_used && !place.has_part) gpu.memory_used = found->figures.memory_used;
    if (!gpu.memory_total) gpu.memory_total = found->figures.memory_total;
  }
  return has_all;
}

std::string lack_of(std::vector<std::string> names) {
  const std::size_t more = names.size() - std::min(names.size(), most_named);
  names.resize(names.size() - more);
  return formatted("does not export {}{}", join(names, ", "),
                   more > 0 ? formatted(" and {} more", more) : "");
}

Result<net::Stream> connect(const net::WebUrl& url, const net::StopSignal& stop) {
  Fd socket = TRY(net::connect_tcp(url.address, patience, stop.descriptor()));
  if (!url.is_secure) return net::Stream(std::move(socket), &stop);
  return net::secure(std::move(socket), url.address.host, net::Clock::now() + patience, {}, &stop);
}

}  // namespace

Result<std::vector<DcgmCard>> read_dcgm_page(std::string_view text) {
  std::map<int, Draft> drafts;
  telemetry::read_prometheus_text(text, [&](const telemetry::PageLine& line) {
    if (!line.name.starts_with("DCGM_FI_") || !line.label("GPU_I_ID").empty()) return;
    const std::int64_t index = parse_integer(line.label("gpu")).value_or(-1);
    if (index >= 0 && index < most_cards) drafts[static_cast<int>(index)].take(line);
  });
  if (drafts.empty()) return fail(ErrorCode::Invalid, "has no figures of a whole GPU on its page");
  std::vector<DcgmCard> cards;
  cards.reserve(drafts.size());
  for (auto& [index, draft] : drafts) cards.push_back(draft.finish(index));
  return cards;
}

Result<std::vector<DcgmCard>> fetch_dcgm_page(const std::string& url, const net::StopSignal& stop) {
  const auto parsed = net::parse_web_url(url);
  if (!parsed) return fail(ErrorCode::Invalid, "has a bad URL: " + parsed.error().message);
  auto stream = connect(*parsed, stop);
  if (!stream) return fail(ErrorCode::Unavailable, "does not answer: " + stream.error().message);
  const auto page = TRY(telemetry::fetch_page(std::move(*stream), parsed->authority, parsed->target,
                                              {largest_page, patience}));
  if (page.status == 200) return read_dcgm_page(page.text);
  return fail(ErrorCode::Unavailable, formatted("answers with the status {}", page.status));
}

std::vector<std::string> fields_lacking(const std::vector<DcgmCard>& cards) {
  protocol::Sample all;
  all.gpus.reserve(cards.size());
  for (const DcgmCard& card : cards) all.gpus.push_back(card.figures);
  std::vector<std::string> names;
  for (const std::string_view name : topics) {
    std::ranges::move(lacking(all, name), std::back_inserter(names));
  }
  return names;
}

bool lacks_gpu_figures(const protocol::Sample& sample) {
  return std::ranges::any_of(
      topics, [&](std::string_view name) { return sample.missing.contains(std::string(name)); });
}

void complete(protocol::Sample& sample, const GpuPlace& place,
              const Result<std::vector<DcgmCard>>& cards) {
  std::string failure = cards ? "" : cards.error().message;
  if (cards && !merge(sample, place, *cards)) {
    failure = sample.gpus.empty() ? "does not say which cards are this pod's"
                                  : "does not list this pod's cards";
  }
  for (const std::string_view name : topics) {
    const auto note = sample.missing.find(std::string(name));
    if (note == sample.missing.end()) continue;
    std::vector<std::string> names = lacking(sample, name);
    if (names.empty()) {
      sample.missing.erase(note);
      continue;
    }
    // An exporter cannot tell whose a shared card's memory is.
    if (name == topic::gpu && place.has_part && failure.empty()) continue;
    std::string& text = note->second;
    text.resize(std::min(text.size(), text.find(protocol::gpu_report::profiling_remedy)));
    text += formatted(" The dcgm-exporter of {} {}.", place.node,
                      failure.empty() ? lack_of(std::move(names)) : failure);
  }
}

}  // namespace drover::monitor
