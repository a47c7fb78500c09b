#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace drover {

/// "1-4,7", or "0-20:2" for many at an even distance, as Slurm writes it. `indexes` must rise.
std::string compress_indexes(const std::vector<std::int64_t>& indexes);

}  // namespace drover
