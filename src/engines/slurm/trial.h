#pragma once

// Reads the answer of `sbatch --test-only`.

#include "engines/slurm/records.h"

namespace drover::engines::slurm {

/// None if Slurm gives none, or puts the start a year away because it cannot tell.
std::optional<TimePoint> estimate_in(std::string_view words, TimePoint now);

/// A trial leaves out the nodes that are down, drained or reserved. Says whether a job with these
/// options, for which it found no nodes, might fit once those are back. Options are "--name=value".
bool may_fit_later(const std::vector<std::string>& options, const NodeListing& cluster,
                   const std::set<std::string>& reserved);

}  // namespace drover::engines::slurm
