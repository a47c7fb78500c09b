#pragma once

#include "base/result.h"
#include "slurm_commands/commands.h"

namespace drover::slurm_commands::steps {

/// Each task's command, from the text of a file for --multi-prog: lines such as "1-3,5 work %t %o".
/// An error has its line.
Result<std::vector<Words>> read_multi_prog(std::string_view text, std::size_t tasks);

}  // namespace drover::slurm_commands::steps
