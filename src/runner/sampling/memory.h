#pragma once

#include <sys/resource.h>

#include <optional>

#include "base/quantity.h"

namespace drover::runner::sampling {

/// A pod's memory at one moment.
struct Memory {
  Bytes needed;     ///< Anonymous and shared memory.
  Bytes droppable;  ///< All else that its cgroup is charged for, which is mostly page cache.
  Bytes mapped;     ///< Of files, which counts in a process's resident size.
};

/// The number after `name` at the start of a line, as in memory.stat or /proc/PID/status.
std::optional<std::int64_t> figure_in(std::string_view text, std::string_view name);

/// Works out the most that a pod has needed, between samples too. The kernel keeps two peaks, and
/// both include page cache, so from each is taken the most cache that it can have included.
class MemoryPeak {
 public:
  /// What its cgroup held when the pod began, and had held at most.
  void begin(Bytes usage, Bytes peak);

  void see(const Memory& memory);

  /// Of a process that has ended, with all that it waited for.
  void see(const rusage& usage);

  /// `of_cgroup` is the kernel's peak, if it keeps one. Nothing if nothing has been seen.
  [[nodiscard]] std::optional<Bytes> estimate(std::optional<Bytes> of_cgroup) const;

 private:
  Memory most_;
  Bytes largest_process_;
  Bytes brought_in_;  ///< What was there at first, and all that was read from or written to disks.
  Bytes first_peak_;
  bool has_seen_ = false;
};

}  // namespace drover::runner::sampling
