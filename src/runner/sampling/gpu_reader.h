#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/fd.h"
#include "base/result.h"

namespace drover::runner::sampling {

/// A child that runs the program of src/gpu_reader, since the runner is static and can load no
/// library. Nothing here waits for it, and it is killed when this goes.
class GpuReader {
 public:
  GpuReader() = default;
  GpuReader(const GpuReader&) = delete;
  GpuReader& operator=(const GpuReader&) = delete;
  ~GpuReader() { stop(); }

  /// It has the runner's rights, and of an environment only that LD_LIBRARY_PATH.
  Result<> start(std::vector<std::string> arguments, const std::string& library_path);
  void stop();

  /// -1 once it has ended, or has been stopped.
  [[nodiscard]] int fd() const { return socket_.get(); }

  /// One that is stuck in the driver outlives `stop`.
  [[nodiscard]] bool exists() const;

  std::vector<std::string> take_lines();
  void send(std::string_view bytes) const;

 private:
  pid_t pid_ = 0;
  Fd socket_;
  std::string unfinished_;
};

/// Whether this child is the reader of this pod or of an earlier one. It is no part of any pod.
bool is_gpu_reader(pid_t pid);

/// To be told of every child that has been reaped. True if it was a reader.
bool forget_gpu_reader(pid_t child);

/// Whether there is a reader, and no other child.
bool has_only_gpu_readers();

}  // namespace drover::runner::sampling
