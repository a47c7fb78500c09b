#pragma once

#include "model/report.h"
#include "slurm_commands/views/layout.h"

namespace drover::slurm_commands {

/// A row of sinfo: nodes that are alike in all that is shown. It may have none.
struct NodeGroup {
  const QueueReport* queue = nullptr;
  std::vector<NodeReport> nodes;
};

std::span<const Field<NodeGroup>> node_fields();

/// Whether nodes that differ in this field still share a row. With `is_exact`, sizes do not.
bool sums_up(const Label& label, bool is_exact);

/// "idle", "mixed", "allocated", "draining" or "drained"; in an outage, its cluster's word.
std::string_view state_of(const NodeReport& node);

}  // namespace drover::slurm_commands
