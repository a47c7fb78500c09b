#pragma once

#include "cli/command.h"
#include "client/saved_login.h"

namespace drover::cli {

/// `drover login ssh://...`. Nothing is saved unless the server answers.
Result<int> log_in_by_ssh(Invocation& invocation, client::SavedLogin saved);

}  // namespace drover::cli
