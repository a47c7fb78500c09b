#pragma once

// Options and evidence in; scores, rankings and reasons out. No I/O and no clock.

#include "model/hardware.h"
#include "model/hardware_advice.h"

namespace drover {
struct WorkloadSpec;
}

namespace drover::advisor {

/// One of the site's pools.
struct Pool {
  std::string name;
  PoolHardware hardware;  ///< With its GPUs' model for an architecture, if it gives none.
  Money hourly;           ///< Credits for an hour of one run of the job.
  std::optional<TrackRecord> history;
  std::string history_date;
  std::string misfit;  ///< Why the job cannot run there; empty if it may.
};

struct Evidence {
  std::vector<HardwareSet> catalogue;  ///< Where two sets give a figure, the earlier counts.
  std::vector<MeasuredRun> measurements;
  std::string today;  ///< The date of what the configuration says.
};

struct PoolRanking {
  std::vector<std::string> pools;  ///< The best first; never empty.
  std::string why;                 ///< One sentence, which also names the pools left out.
};

/// What one run of `spec` holds. Unlike pods count as so many of the largest.
JobShape shape_of(const WorkloadSpec& spec);

/// Refuses a request that names what does not exist. The caller sets `created_at`.
Result<HardwareAdvice> advise(const AdviceRequest& request, const std::vector<Pool>& pools,
                              const Evidence& evidence);

/// The pools that meet the policy's constraints, by its objective or else as it lists them. A pool
/// with no data for a constraint is left out, and one with none for the objective comes last.
/// Refuses, with each pool's reason, if none is left.
Result<PoolRanking> order_pools(const PoolPolicy& policy, const JobShape& job,
                                const std::vector<Pool>& pools, const Evidence& evidence);

}  // namespace drover::advisor
