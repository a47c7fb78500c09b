#pragma once

// What a submission takes from the process that makes it.

#include "model/spec.h"

namespace drover::formats {

/// From a list such as `environ`.
Environment environment_in(char** entries);
Environment own_environment();

Result<std::string> absolute_path(const std::string& path);

/// On the server's machine, whose name is `host`, and with no inputs, a workload gets this
/// process's directory and umask, and keeps its `origin.env`. Anywhere else it gets none of them.
Result<> settle_origin(WorkloadSpec& spec, bool on_this_machine, std::string host);

}  // namespace drover::formats
