#pragma once

// The values of an operand or a flag, going by what the command's table calls it. An offer may
// hold more than begins with `typed`.

#include "cli/completion/candidates.h"

namespace drover::cli::completion {

/// `name` is as in the usage: "W", "PROJECT" or "bash|zsh|fish".
Offer values_of_operand(const Command& command, std::string_view name, std::string_view typed);

Offer values_of_flag(const Command& command, const Flag& flag, std::string_view typed);

/// For `cp`: files, unless only a workload begins so.
Offer copy_ends(std::string_view typed);

}  // namespace drover::cli::completion
