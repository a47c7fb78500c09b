#pragma once

// Questions are asked on standard error if standard input is a terminal. Otherwise each answer is
// its next line.

#include "base/result.h"

namespace drover::cli {

bool is_interactive();

/// `what` is the likes of "Password".
Result<std::string> prompt(std::string_view what);

/// Without echo.
Result<std::string> prompt_secret(std::string_view what);

/// On a terminal it is asked for twice.
Result<std::string> prompt_new_password();

}  // namespace drover::cli
