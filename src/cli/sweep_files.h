#pragma once

#include "cli/draft.h"

namespace drover::cli {

/// Puts the table and the templates that a spec or a patch names into it. Their paths are relative
/// to the file that it came from, whose warnings grow by the table's.
Result<> embed_sweep_files(Value& document, Source& source);

}  // namespace drover::cli
