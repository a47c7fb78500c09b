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

  /// With an interval of zero it takes no samples, and still gives totals.
  Sampler(protocol::Sampling plan, Subject subject);
  ~Sampler();

  /// What to wait for before the next `advance`.
  void add_watched(std::vector<pollfd>& watched) const;
  [[nodiscard]] Clock::time_point deadline() const;

  /// Takes a sample, if one is due.
  void advance();

  /// Tell it of each child that the caller collects, with what wait4 said.
  void on_child_ended(pid_t child, const rusage& usage);

  /// The caller's child that reads the GPUs, and is no part of the pod; or 0.
  [[nodiscard]] pid_t helper() const;

  /// Kills that child for good. The caller collects it.
  void dismiss_helper();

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
