#pragma once

#include "model/profile.h"

namespace drover::cli {

/// "3/6 runs completed, 1 failed".
std::string progress_text(const Profile& profile);

/// Its table, why points lack figures, and time against cost. For a dry run, its prices.
Result<> print_profile(const Profile& profile);

}  // namespace drover::cli
