#pragma once

#include <poll.h>
#include <sys/resource.h>

#include <chrono>
#include <memory>

#include "protocol/messages.h"
#include "protocol/samples.h"
#include "runner/sampling/subject.h"

namespace drover::runner::sampling {

/// Measures a pod from the moment that it is made. It never waits.
class Sampler {
 public:
  using Clock = std::chrono::steady_clock;

  /// The launch must outlive it. With an interval of zero it gives only totals.
  Sampler(const protocol::Launch& launch, Subject subject);
  ~Sampler();

  /// What to wait for before the next `advance`.
  void add_watched(std::vector<pollfd>& watched) const;
  [[nodiscard]] Clock::time_point deadline() const;

  /// Takes a sample, if one is due.
  void advance();

  /// Tell it what wait4 says of each of the pod's processes that the caller collects.
  void on_child_ended(const rusage& usage);

  /// Why the pod must be stopped for the GPU memory that it holds, or nothing.
  [[nodiscard]] std::string gpu_excess() const;

  /// Those since the last call, oldest first. Many that wait are merged, so they stay few.
  std::vector<protocol::Sample> take_samples();

  /// The totals so far.
  [[nodiscard]] Consumption used() const;

  /// Measures once more, when the last process has gone. That may add a sample.
  void finish();

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::runner::sampling
