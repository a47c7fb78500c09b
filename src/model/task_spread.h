#pragma once

// A job script's nodes, where Drover must know their size before a cluster does.

#include "model/spec.h"

namespace drover {

/// Where its tasks or GPUs do not divide evenly, each node counts as the largest.
void make_nodes_alike(WorkloadSpec& spec);

/// If it gives --ntasks and no number of nodes, and none of `nodes` holds it, spreads it over the
/// fewest of one of those sizes that do.
void spread_tasks(WorkloadSpec& spec, const std::vector<Resources>& nodes);

}  // namespace drover
