#pragma once

#include <chrono>

#include "base/fd.h"
#include "runner/sampling/memory.h"
#include "runner/sampling/subject.h"

namespace drover::runner::sampling {

/// Reads the counters of a subject's cgroups, of either version. What they lack is nothing.
class CgroupMeter {
 public:
  explicit CgroupMeter(const Subject& subject);

  /// Since the cgroup was made, which may be before the pod began.
  [[nodiscard]] std::optional<std::chrono::nanoseconds> cpu_time() const;

  [[nodiscard]] std::optional<Memory> memory();

  // These two include page cache.
  [[nodiscard]] std::optional<Bytes> usage() const;
  [[nodiscard]] std::optional<Bytes> peak() const;

 private:
  std::string memory_cgroup_;
  bool is_cpu_v2_ = false;
  bool is_memory_v2_ = false;
  Fd cpu_time_;
  Fd usage_;
  Fd peak_;
  Fd statistics_;  ///< Opened when it is first needed, which for a short pod is never.
};

}  // namespace drover::runner::sampling
