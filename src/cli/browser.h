#pragma once

#include <string>

#include "base/result.h"

namespace drover::cli {

/// Whether BROWSER is set, or there is a desktop.
bool has_browser();

/// By way of a private file of that `name`, since other accounts can read a command line.
Result<> open_in_browser(const std::string& link, const std::string& name);

}  // namespace drover::cli
