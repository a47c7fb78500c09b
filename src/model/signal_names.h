#pragma once

#include <string>

#include "base/result.h"

namespace drover {

/// Reads "USR1", "SIGusr1" or "10".
Result<int> parse_signal(std::string_view text);

/// "USR1", or the number of one that has no name.
std::string signal_name(int number);

}  // namespace drover
