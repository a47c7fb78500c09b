#pragma once

// The bounds within which a department's administrator keeps its projects.

#include "model/organization.h"

namespace drover {

/// Refuses what only the server's administrator may do in creating or changing a project: moving it
/// between departments, or giving it more than its department has.
Result<> check_delegated(const Organization& before, const Organization& after,
                         const std::string& project, const Config& config);

}  // namespace drover
