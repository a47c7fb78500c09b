#pragma once

#include <string>

#include "base/fd.h"
#include "base/quantity.h"

namespace drover::runner {

/// A pod's log. Past its cap it keeps the beginning and the end. While the disk is full it holds
/// output back, so that the pod never waits for it.
class LogWriter {
 public:
  LogWriter(std::string path, Bytes cap);

  /// Writes the same to a second file, as far as that works. A pod may do as it likes with that
  /// one, and the log stays whole.
  void copy_to(Fd file) { copy_ = std::move(file); }

  void append(std::string_view bytes);

  /// Adds what was kept of the end. Nothing may be appended afterwards.
  void close();

  /// Writes what was held back. False if some of it still cannot be written.
  bool flush();
  [[nodiscard]] bool is_behind() const { return !backlog_.empty(); }

  /// Returns once what has been written is on disk.
  void sync();

  /// Bytes of output that are not in the file.
  [[nodiscard]] std::int64_t lost() const { return lost_ + std::ssize(backlog_); }

 private:
  Result<int> open();
  void write(std::string_view bytes);
  void keep_in_tail(std::string_view bytes);

  std::string path_;
  Bytes cap_;
  std::size_t tail_size_;
  std::size_t head_left_;
  Fd file_;  ///< Created at the first output.
  Fd copy_;
  std::string backlog_;
  std::string tail_;
  std::int64_t over_cap_ = 0;
  std::int64_t unwritable_ = 0;  ///< Lost to a full disk, and not yet noted in the log.
  std::int64_t lost_ = 0;
};

}  // namespace drover::runner
