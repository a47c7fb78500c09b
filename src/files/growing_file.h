#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "base/fd.h"
#include "base/result.h"
#include "base/time.h"

namespace drover::files {

/// Reads a file that is being written, and that may not exist yet.
class GrowingFile {
 public:
  /// NotFound while there is no such file.
  using Opener = std::function<Result<Fd>()>;

  explicit GrowingFile(Opener open) : open_(std::move(open)) {}

  /// For one of `count` files that are read together, and that another host may write. NFS shows
  /// such writes only on opening a file again, so that is done, but seldom: it takes a process.
  static GrowingFile written_afar(Opener open, std::size_t count = 1);

  /// A file that cannot be opened here. `size` gives NotFound while there is no such file.
  struct Remote {
    std::function<Result<std::int64_t>()> size;
    std::function<Result<std::string>(std::int64_t offset, std::int64_t most)> read;
  };
  static GrowingFile elsewhere(Remote remote);

  /// Has the next read see all that another host has written and synced by now.
  void catch_up();

  /// Opens it if it is not open yet, and gives the opener's error if it cannot.
  Result<> open();

  /// 0 while it does not exist.
  Result<std::int64_t> size();

  /// Nothing until it has been opened.
  [[nodiscard]] std::optional<TimePoint> modified_at() const;

  [[nodiscard]] std::int64_t offset() const { return offset_; }
  void seek(std::int64_t offset) { offset_ = offset; }

  /// Goes to the start of the last `lines` lines. CR ends a line as LF does, so that a progress bar
  /// is many lines, and it looks back no further than 16Mi.
  Result<> seek_last_lines(std::int64_t lines);

  /// The next bytes; none if there are none yet. A file that has shrunk is read from its start.
  Result<std::string> read(std::int64_t most);

 private:
  struct Reopening {
    Duration longest_pause{};
    Duration pause{};
    std::chrono::steady_clock::time_point due;
    Result<> outcome;  ///< Of the last try.
  };

  Result<std::string> read_at(std::int64_t offset, std::int64_t most) const;

  Opener open_;
  std::optional<Remote> remote_;
  std::optional<Reopening> reopening_;
  Fd file_;
  std::int64_t offset_ = 0;
  std::int64_t largest_size_ = 0;
};

}  // namespace drover::files
