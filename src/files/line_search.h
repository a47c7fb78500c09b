#pragma once

#include "files/growing_file.h"
#include "model/search_report.h"

namespace drover::files {

struct LineSearch {
  std::string text;  ///< Not empty, on one line, and far shorter than a block.
  bool matches_case = false;
  std::int64_t from = 0;
  bool goes_back = false;
  std::int64_t most_matches = 1;
  std::int64_t most_bytes = 64 << 20;
  std::int64_t block_size = 1 << 20;  ///< A longer line may give a match for each block.
};

/// Finds the lines that have the text, as a terminal would show them: escapes are passed over. Only
/// ASCII letters have a case. It moves the file's offset.
Result<MatchList> search_lines(GrowingFile& file, const LineSearch& search);

}  // namespace drover::files
