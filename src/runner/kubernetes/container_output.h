#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace drover::runner::kubernetes {

/// This process's standard output, which the container runtime copies into the pod's log.
class ContainerOutput {
 public:
  /// Waits for as long as the runtime does, and once for the server: see `most_unread_output`.
  void write(std::string_view bytes);

  /// containerd drops what it has not copied soon after the container's end, and only the first of
  /// its buffers can be seen from here. So this waits for that one, and then by an estimate.
  void await_reader() const;

 private:
  void await_server() const;

  const std::chrono::steady_clock::time_point began_at_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point busy_until_;
  std::int64_t written_ = 0;  ///< With the lines' times.
  bool has_awaited_server_ = false;
};

}  // namespace drover::runner::kubernetes
