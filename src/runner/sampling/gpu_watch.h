#pragma once

#include <poll.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/messages.h"
#include "protocol/samples.h"

namespace drover::runner::sampling {

/// Measures a pod's GPUs about every second, from when it is made. No call waits or fails: what
/// goes wrong is told in the samples. For a pod without GPUs it does nothing.
class GpuWatch {
 public:
  using Clock = std::chrono::steady_clock;

  /// It copies what it needs of the launch.
  explicit GpuWatch(const protocol::Launch& launch);
  ~GpuWatch();

  /// What to wait for before the next `advance`.
  void add_watched(std::vector<pollfd>& watched) const;
  [[nodiscard]] std::optional<Clock::time_point> deadline() const;
  void advance();

  /// Sets `gpus` to the means since the last call, and adds to `missing`.
  void fill(protocol::Sample& sample);

  /// Sets the GPUs' totals and peaks so far.
  void fill(Consumption& used);

  /// If the pod holds more than its part of a card's memory, a phrase with both amounts.
  [[nodiscard]] std::string excess() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::runner::sampling
