#pragma once

#include <string_view>

#include "model/hardware.h"

namespace drover::formats {

inline constexpr Bytes largest_hardware_file = mebibytes(32);

/// Reads a table of prices, grids, benchmarks, power or maturity, telling which by its header. All
/// of it must be sound; an error gives its line. Of `given`, the name, provider, currency, source
/// and date are checked and kept, and those that are empty are filled in where the format tells.
Result<HardwareSet> read_hardware(std::string_view bytes, const HardwareSetSummary& given);

}  // namespace drover::formats
