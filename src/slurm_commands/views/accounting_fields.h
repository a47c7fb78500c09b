#pragma once

#include "slurm_commands/views/job.h"
#include "slurm_commands/views/layout.h"

namespace drover::slurm_commands {

/// A row of sacct.
struct Record : Job {
  char unit = 0;  ///< For sizes, as size_text takes it.
};

std::span<const Field<Record>> accounting_fields();

}  // namespace drover::slurm_commands
