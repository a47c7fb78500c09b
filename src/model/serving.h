#pragma once

// An inference workload's replicas. They are the runs of an array that its header has and its spec
// lacks, with a slot for each. A slot outlasts its replica and is used again, so its logs stay and
// its attempts are never numbered twice.

#include "model/workload.h"

namespace drover {

namespace limits {
inline constexpr int replicas = 1000;
}

/// Tells a replica where to listen.
inline constexpr std::string_view port_variable = "PORT";

/// The connection that leads to the replicas.
inline constexpr std::string_view serving_connection = "serving";

/// `serving`, with its defaults filled in.
struct ServingRules {
  int min_replicas = 1;
  int max_replicas = 1;
  int initial_replicas = 1;
  int activation_replicas = 1;
  std::optional<ScalingMetric> metric;  ///< With none, it has one replica while there is traffic.
  double target = 0;                    ///< With its percentage applied.
  Duration scale_down_delay = 1min;
  Duration scale_to_zero_after = 1min;
  std::optional<int> concurrency_limit;
  int max_waiting = 100;
  Duration wait_timeout = 10min;
  std::optional<Duration> request_timeout;
  Duration drain_timeout = 10min;
  Duration rollout_timeout = 10min;
};

ServingRules serving_rules_of(const WorkloadSpec& spec);

/// Refuses, by its field, what makes no sense in `serving` or beside it. A part of `validate`.
Result<> check_serving(const WorkloadSpec& spec);

/// `spec`, with the fields of `settings` that no replica is made from: its name, labels, notices
/// and dependencies, and all of `serving` but the port.
WorkloadSpec with_settings_of(WorkloadSpec spec, const WorkloadSpec& settings);

/// Whether an update can leave the replicas as they are.
bool differ_only_in_settings(const WorkloadSpec& one, const WorkloadSpec& other);

/// The port that the spec gives every replica, if it does.
std::optional<int> fixed_port_of(const WorkloadSpec& spec);

inline bool has_replicas(const WorkloadHeader& workload) {
  return workload.type == WorkloadType::inference;
}

Array replica_slots(std::int64_t slots);

/// Whether the run is meant to run. Only a replica may not be: one that leaves, or a spare slot.
bool is_wanted(const Workload& workload, std::int64_t position);
std::int64_t runs_wanted(const Workload& workload);

/// The replica that is meant where none is named.
std::int64_t first_replica(const Workload& workload);

/// Whether it wants no replica just now, and has not been stopped.
bool is_dormant(const Workload& workload);

/// Whether this attempt of a replica has taken a connection.
bool has_answered(const Workload& workload, const Run& run);

/// Its counts without the slots that it does not want.
RunCounts counts_shown(const Workload& workload);

/// `live` are its runs that have pods.
std::optional<ServingReport> serving_report_of(const Workload& workload,
                                               const std::vector<Run>& live);

/// How many ids it takes up. Replicas come and go, so they have none of their own.
std::int64_t id_count(const WorkloadHeader& workload);

}  // namespace drover
