#include "runner/sampling/gpu_tally.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "protocol/gpu_report.h"

namespace drover::runner::sampling {
namespace {

using protocol::GpuSample;
namespace report = protocol::gpu_report;

constexpr std::array<std::pair<std::string_view, std::optional<double> GpuSample::*>, 14> levels{{
    {"utilization", &GpuSample::utilization},
    {"watts", &GpuSample::watts},
    {"nvlink_sent", &GpuSample::nvlink_sent},
    {"nvlink_received", &GpuSample::nvlink_received},
    {"graphics", &GpuSample::graphics},
    {"sm_activity", &GpuSample::sm_activity},
    {"sm_occupancy", &GpuSample::sm_occupancy},
    {"tensor", &GpuSample::tensor},
    {"fp64", &GpuSample::fp64},
    {"fp32", &GpuSample::fp32},
    {"fp16", &GpuSample::fp16},
    {"memory_bandwidth", &GpuSample::memory_bandwidth},
    {"pcie_sent", &GpuSample::pcie_sent},
    {"pcie_received", &GpuSample::pcie_received},
}};

/// More than any card has, and small enough to add up.
constexpr std::int64_t most_bytes = std::int64_t{1} << 48;

/// An amount that cannot be is -1.
GpuReading::ByProcess pairs_in(const std::vector<std::string_view>& words) {
  GpuReading::ByProcess pairs;
  pairs.reserve(words.size() / 2);
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
    const std::int64_t amount = parse_integer(words[i + 1]).value_or(-1);
    pairs.emplace_back(static_cast<pid_t>(parse_integer(words[i]).value_or(0)),
                       amount > most_bytes ? -1 : amount);
  }
  return pairs;
}

/// Nothing if it cannot be told.
std::optional<Bytes> own_memory(const GpuReading::ByProcess& holders,
                                const std::function<Owner(pid_t)>& owner_of) {
  std::map<pid_t, std::int64_t> own;  // One that computes and draws is listed twice.
  bool knows_any = holders.empty();
  for (const auto& [pid, bytes] : holders) {
    const Owner owner = owner_of(pid);
    knows_any = knows_any || owner != Owner::unknown;
    if (owner != Owner::pod) continue;
    if (bytes < 0) return std::nullopt;
    own[pid] = std::max(own[pid], bytes);
  }
  if (!knows_any) return std::nullopt;
  Bytes sum;
  for (const auto& [pid, bytes] : own) sum.count += bytes;
  return sum;
}

std::optional<double> own_utilization(const GpuReading::ByProcess& workers,
                                      const std::function<Owner(pid_t)>& owner_of) {
  std::map<pid_t, std::pair<double, int>> own;
  bool knows_all = true;
  for (const auto& [pid, percent] : workers) {
    const Owner owner = owner_of(pid);
    knows_all = knows_all && (owner != Owner::unknown || percent == 0);
    if (owner != Owner::pod || percent < 0) continue;
    own[pid].first += static_cast<double>(percent);
    ++own[pid].second;
  }
  double sum = 0;
  for (const auto& [pid, samples] : own) sum += samples.first / samples.second;
  // One that has gone may have been the pod's, which must not look idle for that.
  if (sum == 0 && !knows_all) return std::nullopt;
  return std::min(sum, 100.0);
}

}  // namespace

bool GpuReading::read(std::string_view word, std::string_view rest) {
  const auto words = split(rest, ' ');
  const auto first = parse_integer(words.front());
  const auto last = parse_integer(words.back());
  if (word == report::figure) {
    for (const auto& [name, level] : levels) {
      if (name == words.front() && last) figures.*level = static_cast<double>(*last) / 1000;
    }
  } else if (word == report::memory) {
    if (first) figures.memory_used = Bytes{*first};
    if (last) figures.memory_total = Bytes{*last};
  } else if (word == report::energy) {
    millijoules = first;
  } else if (word == report::holders) {
    holders = pairs_in(words);
  } else if (word == report::workers) {
    workers = pairs_in(words);
  } else if (word == report::lacks) {
    lacks.emplace(words.front(), trim(rest.substr(words.front().size())));
  } else {
    return false;
  }
  return true;
}

void keep_own_part(GpuReading& reading, const std::function<Owner(pid_t)>& owner_of) {
  GpuSample& figures = reading.figures;
  // A card that works for nobody has processes that are hidden from here.
  const bool is_hidden = !reading.holders || (reading.holders->empty() && figures.utilization > 0);
  figures.memory_used = is_hidden ? std::nullopt : own_memory(*reading.holders, owner_of);
  if (!figures.memory_used) {
    reading.lacks.emplace(protocol::topic::gpu,
                          "is shared, and does not tell which of its memory is this pod's");
    return;
  }
  if (!figures.utilization) return;
  if (reading.workers && !reading.workers->empty()) {
    if (const auto own = own_utilization(*reading.workers, owner_of)) figures.utilization = own;
  } else if (figures.memory_used == Bytes{}) {
    figures.utilization = 0;
  }
}

void GpuTally::Mean::add(std::optional<double> level, double span) {
  if (!level) return;
  sum += *level * span;
  seconds += span;
}

std::optional<double> GpuTally::Mean::value() const {
  return seconds > 0 ? std::optional(sum / seconds) : std::nullopt;
}

void GpuTally::add(GpuReading reading, double seconds) {
  const GpuSample& figures = reading.figures;
  means_.resize(levels.size());
  for (std::size_t i = 0; i < levels.size(); ++i) means_[i].add(figures.*levels[i].second, seconds);
  utilization_.add(figures.utilization, seconds);
  peak_memory_ = std::max(peak_memory_, figures.memory_used);
  if (latest_.millijoules && reading.millijoules && *reading.millijoules >= *latest_.millijoules) {
    const std::int64_t growth = *reading.millijoules - *latest_.millijoules;
    joules_ = joules_.value_or(0) + static_cast<double>(growth) / 1000;
  } else if (figures.watts) {
    joules_ = joules_.value_or(0) + *figures.watts * seconds;
  }
  latest_ = std::move(reading);
}

GpuSample GpuTally::take_means() {
  GpuSample sample = latest_.figures;
  for (std::size_t i = 0; i < means_.size(); ++i) {
    if (const auto mean = means_[i].value()) sample.*levels[i].second = mean;
  }
  means_.clear();
  return sample;
}

}  // namespace drover::runner::sampling
