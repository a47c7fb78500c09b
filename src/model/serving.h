#pragma once

// An inference workload's replicas. They are the runs of an array that its header has and its spec
// lacks: one slot for each replica that it has ever had, of which the first `parallel` are wanted.
// A slot outlasts a scaling down, so its logs stay and its attempts are never numbered twice.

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

int replicas_of(const WorkloadSpec& spec);
bool differ_only_in_replicas(WorkloadSpec one, WorkloadSpec other);

inline bool has_replicas(const WorkloadHeader& workload) {
  return workload.type == WorkloadType::inference;
}

Array replica_slots(std::int64_t slots, std::int64_t wanted);

/// How many of its runs are meant to run: all, unless some are slots that it no longer needs.
std::int64_t runs_wanted(const WorkloadHeader& workload);

/// Its counts without those slots.
RunCounts counts_shown(const Workload& workload);

/// How many ids it takes up. Replicas come and go, so they have none of their own.
std::int64_t id_count(const WorkloadHeader& workload);

}  // namespace drover
