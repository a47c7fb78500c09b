#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace drover::app {

/// Prints what it finds of the machine, the home and the configuration, and how to mend each fault.
/// It changes nothing, but puts the runner in a Slurm pool's workDir to try it from a node. An
/// error means that a server could not work here.
Result<> doctor(const std::string& config, bool json, std::string_view runner_program);

}  // namespace drover::app
