#pragma once

#include "cli/run.h"

namespace drover::app {

/// Starts this account's server in the background, unless it runs, and returns once it answers.
Result<> up(const cli::ServerOptions& options, bool json);

/// Stops it, and returns once it has let go of its home.
Result<> down();

}  // namespace drover::app
