#pragma once

// The columns of sacctmgr. Users, accounts, associations, the cluster and the QOS share them.

#include "slurm_commands/views/associations.h"

namespace drover::slurm_commands {

struct Entry : Association {
  std::string name;
  const Submitter* submitter = nullptr;
  std::string host;  ///< The server's, in the cluster's row.
};

std::span<const Field<Entry>> association_fields();

}  // namespace drover::slurm_commands
