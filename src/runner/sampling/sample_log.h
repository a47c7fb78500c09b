#pragma once

#include <sys/types.h>

#include <chrono>

#include "base/result.h"
#include "runner/sampling/backlog.h"

namespace drover::runner::sampling {

/// Writes a file of protocol/sample_file.h. It may be on a file system that a cluster shares, so
/// it is written seldom and never synced. What cannot be written is tried again later.
class SampleLog {
 public:
  SampleLog(std::string path, mode_t mode) : path_(std::move(path)), mode_(mode) {}

  /// Writes them too, unless it has just written. Says whether it did.
  bool add(std::vector<protocol::Sample> samples);

  void flush();

 private:
  Result<> append() const;
  Result<> rewrite();

  std::string path_;
  mode_t mode_;
  Backlog all_;
  std::string unwritten_;
  std::size_t lines_ = 0;  ///< In the file and in `unwritten_`.
  std::int64_t edition_ = 0;
  bool is_whole_ = false;
  std::chrono::steady_clock::time_point due_;
};

/// As os::replace_file, but it does not wait for the disk.
Result<> swap_file(const std::string& path, std::string_view bytes, mode_t mode);

}  // namespace drover::runner::sampling
