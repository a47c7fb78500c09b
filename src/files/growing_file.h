#pragma once

#include <functional>

#include "base/fd.h"
#include "base/result.h"

namespace drover::files {

/// Reads a file that is being written, and that may not exist yet.
class GrowingFile {
 public:
  /// NotFound while there is no such file.
  using Opener = std::function<Result<Fd>()>;

  explicit GrowingFile(Opener open) : open_(std::move(open)) {}

  /// Opens it if it is not open yet, and gives the opener's error if it cannot.
  Result<> open();

  /// 0 while it does not exist.
  Result<std::int64_t> size();

  [[nodiscard]] std::int64_t offset() const { return offset_; }
  void seek(std::int64_t offset) { offset_ = offset; }

  /// Goes to the start of the last `lines` lines. CR ends a line as LF does, so that a progress bar
  /// is many lines, and it looks back no further than 16Mi.
  Result<> seek_last_lines(std::int64_t lines);

  /// The next bytes; none if there are none yet. A file that has shrunk is read from its start.
  Result<std::string> read(std::int64_t most);

 private:
  Opener open_;
  Fd file_;
  std::int64_t offset_ = 0;
  std::int64_t largest_size_ = 0;
};

}  // namespace drover::files
