#pragma once

// A better request, from what a workload's attempts used. Pure.

#include "model/efficiency_report.h"
#include "model/phase.h"
#include "model/spec.h"

namespace drover {

/// The most that any one pod used, of those that have one request. A figure that some pod lacks is
/// nothing.
struct Demand {
  std::optional<double> mean_cpus;
  std::optional<double> peak_cpus;
  std::optional<Bytes> memory;
  std::optional<int> gpus;
  std::optional<double> gpu_utilization;
  std::optional<Bytes> gpu_memory;
};

/// What is known of the pods that have one request.
struct Evidence {
  ResourceRequest asked;
  std::optional<std::size_t> role;  ///< Its place among the roles, if the request is a role's own.
  Demand demand;
  std::optional<Bytes> card_memory;
  std::optional<Reason> shortage;  ///< OutOfMemory or OutOfGpuMemory, if one of them ended so.
};

/// The same of the attempts as wholes.
struct Experience {
  std::vector<Evidence> requests;
  bool has_done_its_work = false;  ///< So it has been seen at its hungriest.
  bool ran_out_of_time = false;
  Duration longest{};  ///< Of any run, with the attempts that led up to its last.
  bool may_share_gpus = false;
};

/// Anything shorter is more likely a trial than the work itself.
inline constexpr Duration shortest_telling_run = 10s;

/// Sets the report's `advice` and `flags`. If there is none, a note says why.
void advise(const WorkloadSpec& spec, const Experience& experience, EfficiencyReport& report);

}  // namespace drover
