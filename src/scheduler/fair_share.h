#pragma once

#include <vector>

#include "model/spec.h"

namespace drover::scheduler {

/// One of the siblings that share a resource.
struct Claimant {
  double quota = 0;
  double fixed = 0;   ///< What it holds that cannot be taken back.
  double demand = 0;  ///< What it holds, and what it waits for.
  double weight = 1;
  Priority rank = Priority::medium_low;
  double recent_use = 0;  ///< From 0 to 1, which is all of the cluster all of the time.
};

/// Each gets its quota, as far as it wants it. The rest goes by rank and then by weight, and what
/// one does not want goes to the others. Recent use of as much as a claimant is entitled to halves
/// its weight. Quotas may add up to more than `total`, and then so do the shares.
std::vector<double> fair_shares(double total, const std::vector<Claimant>& claimants);

}  // namespace drover::scheduler
