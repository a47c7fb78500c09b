#pragma once

#include <optional>
#include <vector>

#include "files/growing_file.h"

namespace drover::files {

/// Reads the logs of several pods as one, each line after its pod's rank, as in "[1] ". A line ends
/// with LF or CR. Logs hold no times, so lines of different pods come in the order they are read.
class MergedLog {
 public:
  explicit MergedLog(std::vector<GrowingFile> files);

  /// The next lines; none if no whole one is there yet. With `is_final`, unfinished ones too.
  Result<std::string> read(bool is_final);

  /// As GrowingFile::catch_up.
  void catch_up();

 private:
  struct Source {
    GrowingFile file;
    std::string unfinished;
  };

  void take_lines(std::size_t rank, std::string& text);

  std::vector<Source> sources_;
  std::optional<std::size_t> midline_;  ///< Whose line was too long to hold back, and goes on.
};

}  // namespace drover::files
