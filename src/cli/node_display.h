#pragma once

// Pools and nodes, as tables.

#include "cli/table.h"
#include "model/organization_report.h"

namespace drover::cli {

/// A cluster's nodes are summed up by state, so that any number of them take a few lines.
Result<> print_pools(const std::vector<PoolReport>& pools);

Table table_of(const std::vector<PoolNodeReport>& nodes);

}  // namespace drover::cli
