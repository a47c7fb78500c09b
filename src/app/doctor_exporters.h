#pragma once

#include <vector>

#include "app/finding.h"
#include "model/config.h"
#include "model/node.h"

namespace drover::app {

/// If the pool has a dcgmExporter, reads those of its first few nodes that are in service and have
/// GPUs. Other pools' nodes are passed over.
void examine_exporters(const PoolConfig& pool, const std::vector<Node>& nodes,
                       std::vector<Finding>& findings);

}  // namespace drover::app
