#include "runner/sampling/backlog.h"

#include <algorithm>
#include <utility>

namespace drover::runner::sampling {
namespace {

using protocol::GpuSample;
using protocol::Sample;

/// Makes `later` cover the time of both: with the mean of each rate, and the larger of each size.
void absorb(Sample& later, const Sample& earlier) {
  later.span += earlier.span;
  const double weight = std::chrono::duration<double>(earlier.span) / std::max(later.span, 1ms);
  const auto blend = [&](std::optional<double>& rate, const std::optional<double>& before) {
    if (before) rate = *before * weight + rate.value_or(*before) * (1 - weight);
  };
  for (const auto rate : {&Sample::cpus, &Sample::received, &Sample::sent}) {
    blend(later.*rate, earlier.*rate);
  }
  later.memory = std::max(later.memory, earlier.memory);
  for (GpuSample& gpu : later.gpus) {
    const auto before = std::ranges::find(earlier.gpus, gpu.index, &GpuSample::index);
    if (before == earlier.gpus.end()) continue;
    gpu.memory_used = std::max(gpu.memory_used, before->memory_used);
    for (const auto rate :
         {&GpuSample::utilization, &GpuSample::watts, &GpuSample::nvlink_sent,
          &GpuSample::nvlink_received, &GpuSample::graphics, &GpuSample::sm_activity,
          &GpuSample::sm_occupancy, &GpuSample::tensor, &GpuSample::fp64, &GpuSample::fp32,
          &GpuSample::fp16, &GpuSample::memory_bandwidth, &GpuSample::pcie_sent,
          &GpuSample::pcie_received}) {
      blend(gpu.*rate, (*before).*rate);
    }
  }
}

}  // namespace

void Backlog::add(Sample sample) {
  waiting_.push_back(std::move(sample));
  if (waiting_.size() > most_samples) thin();
}

std::vector<Sample> Backlog::take() {
  if (memory_ > 0ms && !waiting_.empty()) {
    taken_.insert(taken_.end(), waiting_.begin(), waiting_.end());
    while (taken_.size() > most_samples / 2 || taken_.front().at + memory_ < taken_.back().at) {
      taken_.pop_front();
    }
  }
  return std::exchange(waiting_, {});
}

void Backlog::rewind() {
  waiting_.insert(waiting_.begin(), taken_.begin(), taken_.end());
  taken_.clear();
  if (waiting_.size() > most_samples) thin();
}

/// Afterwards any two neighbours are together longer than `longest`, so at most half are left.
void Backlog::thin() {
  Duration total{};
  for (const Sample& sample : waiting_) total += sample.span;
  const Duration longest = total * 4 / static_cast<int>(most_samples) + 1ms;
  for (Sample& sample : std::exchange(waiting_, {})) {
    if (!waiting_.empty() && waiting_.back().span + sample.span <= longest) {
      absorb(sample, waiting_.back());
      waiting_.pop_back();
    }
    waiting_.push_back(std::move(sample));
  }
}

}  // namespace drover::runner::sampling
