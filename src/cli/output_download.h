#pragma once

#include <string>

#include "client/client.h"

namespace drover::cli {

/// Puts the files of each of a sweep's runs in `directory`/INDEX, and says how many there were. It
/// makes the directory if need be. With "-", it prints a tar archive instead.
Result<> download_outputs(client::Client& client, const std::string& workload,
                          const std::string& directory);

}  // namespace drover::cli
