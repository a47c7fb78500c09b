#pragma once

// The console's files, as web/scripts/pack.js writes them: for each a line "PATH SIZE", and then
// SIZE bytes of gzip.

#include <map>
#include <string>
#include <string_view>

#include "base/result.h"

namespace drover::console {

/// Each file's gzip, by its path. Both point into the pack.
using PackedFiles = std::map<std::string_view, std::string_view>;

Result<PackedFiles> read_pack(std::string_view pack);

Result<std::string> gunzip(std::string_view packed);

}  // namespace drover::console
