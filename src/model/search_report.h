#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"

namespace drover {

/// A line of a log or a file that has the text that was sought.
struct LineMatch {
  std::int64_t offset = 0;  ///< Of the text's last occurrence in the line.
  std::string line;         ///< Without escapes, and cut to 200 bytes on each side of the text.
};
DROVER_RECORD(LineMatch, (), offset, line)

struct MatchList {
  std::vector<LineMatch> matches;    ///< In the order in which they were found.
  std::optional<std::int64_t> next;  ///< Where the search would go on; nothing at its end.
  std::int64_t size = 0;             ///< Of the whole file.
};
DROVER_RECORD(MatchList, (), matches, next, size)

}  // namespace drover
