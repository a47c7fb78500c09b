#pragma once

// The pods of an attempt, as the API names and reports them.

#include "api/call.h"

namespace drover::api {

/// "12-1-0" or "12_3-1-0": the workload or run, the attempt, and the pod's rank.
std::string pod_name(const Workload& workload, const Run& run, std::size_t rank);

/// The number of its latest attempt that has been given a node; 0 if none has.
int latest_attempt(const Run& run);

/// By rank. `spec` is of the run's revision.
std::vector<PodReport> report_on_pods(const Workload& workload, const Run& run,
                                      const WorkloadSpec& spec);

/// Of the pods that have that container. If none has, it is NotFound with the names that there are.
Result<std::vector<std::size_t>> ranks_with_container(const Subject& subject,
                                                      const WorkloadSpec& spec,
                                                      const std::string& name);

/// What the `pod` parameter asks for. Without one, it is the subject's run.
struct PodChoice {
  std::int64_t position = 0;
  std::optional<std::int64_t> attempt;
  std::string pod;  ///< A rank or a host name; empty if none is chosen.
};

/// Reads a name from pod_name, a rank or a host name. `purpose` is as for single_position.
Result<PodChoice> choose_pod(const Subject& subject, const std::string& pod,
                             std::string_view purpose);

/// The rank that was chosen among `count` pods, of which `pods` are those that are known; else 0.
Result<std::size_t> rank_of(const Subject& subject, const PodChoice& choice,
                            const std::vector<PodRecord>& pods, std::size_t count);

}  // namespace drover::api
