#pragma once

#include "cli/command.h"
#include "client/client.h"

namespace drover::cli {

/// The flags that `upload_current_directory` reads.
std::vector<Flag> directory_upload_flags();

/// Uploads the current directory, without what git would ignore, and says so on standard error.
/// Returns what the spec's `inputs` must hold: nothing if the flags forbid it, if there is nothing
/// to send, or in a dry run.
Result<std::vector<std::string>> upload_current_directory(client::Client& client,
                                                          Invocation& invocation);

}  // namespace drover::cli
