#pragma once

#include <chrono>
#include <string_view>

namespace drover::runner::kubernetes {

/// This process's standard output, which the container runtime copies into the pod's log.
class ContainerOutput {
 public:
  /// Waits for as long as the runtime does.
  void write(std::string_view bytes);

  /// containerd drops what it has not copied soon after the container's end, and only the first of
  /// its buffers can be seen from here. So this waits for that one, and then by an estimate.
  void await_reader() const;

 private:
  std::chrono::steady_clock::time_point busy_until_;
};

}  // namespace drover::runner::kubernetes
