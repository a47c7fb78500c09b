#pragma once

#include <chrono>

#include "base/fd.h"
#include "base/log_cap.h"
#include "engines/kubernetes/log_lines.h"

namespace drover::engines::kubernetes {

/// How much of a container's output is in its copy.
struct LogMark {
  LogPosition position;
  std::int64_t output = 0;  ///< Bytes of it, also those past the cap.
  std::int64_t size = 0;    ///< Of the file, with Drover's notes.
  bool is_closed = false;
};
DROVER_RECORD(LogMark, (), position, output, size, is_closed)

/// A log file, with a mark beside it from which any later server goes on. Past its cap the tail is
/// kept in a third file until the end. No file is made before the first output.
class LogCopy {
 public:
  /// Takes up what an earlier server left, and drops what that had written but not marked.
  LogCopy(std::string path, Bytes cap);

  [[nodiscard]] const LogMark& mark() const { return mark_; }

  /// All or nothing, so after a failure the same can be fetched again. `note` goes first, on a line
  /// of its own.
  Result<> append(std::string_view note, std::string_view bytes, const LogPosition& after);

  /// Adds the tail and `note`, and returns once all is on disk. It may be tried again.
  Result<> close(std::string_view note);

  /// Bytes of output that the cap, or a tail that could not be added, has kept out of the file.
  [[nodiscard]] std::int64_t lost() const;

 private:
  Result<> open();
  Result<> write(LogMark& next, std::string_view bytes) const;
  Result<> write_note(LogMark& next, std::string_view note) const;
  Result<> keep_in_tail(LogMark& next, std::string_view bytes);
  Result<> commit(const LogMark& next);

  std::string path_;
  LogCap cap_;
  LogMark mark_;
  LogMark synced_;  ///< For a machine that went down with the file shorter than `mark_` says.
  std::chrono::steady_clock::time_point sync_due_;
  Fd file_;
  Fd marks_;
  Fd tail_;
};

}  // namespace drover::engines::kubernetes
