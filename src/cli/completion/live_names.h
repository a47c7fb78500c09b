#pragma once

// Names that the server knows. With no server, or any other failure, there are none, and nothing
// is said or asked.

#include "cli/completion/candidates.h"
#include "model/phase.h"

namespace drover::cli::completion {

/// Whether live_names knows a noun, such as "project" or "data-source".
bool is_listed(std::string_view noun);
Candidates live_names(std::string_view noun);

using PhaseTest = bool (*)(Phase);

/// Of the latest workloads that pass the test, each one's name, or its id where the name would not
/// mean it. `typed` narrows the search.
Candidates live_workloads(std::string_view typed, PhaseTest is_wanted);

}  // namespace drover::cli::completion
