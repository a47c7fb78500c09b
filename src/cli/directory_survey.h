#pragma once

#include <map>
#include <vector>

#include "base/quantity.h"
#include "cli/ignore_rules.h"

namespace drover::cli {

/// What an upload of a directory would hold. Paths are relative to it.
struct DirectorySurvey {
  std::vector<std::string> paths;  ///< Each directory before what is in it.
  std::int64_t files = 0;
  std::int64_t ignored = 0;
  Bytes size;
  std::map<std::string, Bytes> size_by_entry;  ///< Of the directory's own entries.
  std::vector<std::string> left_out;           ///< A sentence for each that cannot go.
  bool was_cut_short = false;
};

/// Leaves out .git and what `rules` ignore. Once over `limit` it looks only a little further.
Result<DirectorySurvey> survey_directory(const std::string& directory, const IgnoreRules& rules,
                                         Bytes limit);

}  // namespace drover::cli
