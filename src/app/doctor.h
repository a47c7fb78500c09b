#pragma once

#include <string>

#include "base/result.h"

namespace drover::app {

/// Prints what it finds of the machine, the home and the configuration, and how to mend each fault.
/// It changes nothing. An error means that a server could not work here.
Result<> doctor(const std::string& config, bool json);

}  // namespace drover::app
