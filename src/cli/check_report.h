#pragma once

#include "cli/draft.h"

namespace drover::cli {

/// Shows the spec without its origin, and warns of what a server with the usual settings refuses.
Result<> print_check_report(SpecDraft& draft, const Invocation& invocation);

}  // namespace drover::cli
