#pragma once

// For processes that no cgroup counts.

#include <map>

#include "os/process_tree.h"
#include "runner/sampling/memory.h"
#include "runner/sampling/ration.h"

namespace drover::runner::sampling {

/// Theirs, and that of the children which they have waited for. List parents first, or a child
/// that ends meanwhile may count twice.
std::chrono::milliseconds cpu_time_of(const std::vector<pid_t>& pids);

/// The memory of some processes, with each page that they share counted once.
class ProcessMemory {
 public:
  /// Nothing if none of them is there.
  std::optional<Memory> measure(const std::vector<pid_t>& pids);

 private:
  Ration ration_;
  Bytes besides_largest_;  ///< When their pages were last gone through.
};

/// Those of a pod's processes that something else started for it, such as Docker's daemon. They
/// are known by a variable, or by their parent.
class Outsiders {
 public:
  explicit Outsiders(std::string variable) : variable_(std::move(variable)) {}

  /// `insiders` are counted already.
  void look(std::vector<pid_t> insiders);

  [[nodiscard]] std::vector<pid_t> pids() const;

  /// As of the last look, with that of those which have gone.
  [[nodiscard]] std::chrono::milliseconds cpu_time() const;

 private:
  void search(const std::vector<pid_t>& insiders);

  std::string variable_;
  Ration ration_;
  std::map<pid_t, int> strangers_;  ///< How often each has been found not to be one.
  std::map<pid_t, os::ProcessTimes> found_;
  std::chrono::milliseconds departed_{};
};

}  // namespace drover::runner::sampling
