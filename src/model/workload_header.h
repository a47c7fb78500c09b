#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/gang.h"
#include "model/report.h"
#include "model/sweep_state.h"

namespace drover {

/// The part of a workload that only `update` changes: what lists and the queue need of its spec.
/// Its Resources are those of all the pods of one run.
struct WorkloadHeader : Resources {
  std::int64_t id = 0;
  std::string uuid;
  std::string name;
  WorkloadType type = WorkloadType::batch;
  std::string project;
  std::string user;
  std::uint32_t uid = 0;
  std::string queue;
  Priority priority = Priority::medium;
  bool preemptible = false;
  TimePoint created_at;
  int revision = 1;
  bool exclusive = false;
  bool singleton = false;
  std::vector<std::string> pools;
  std::string policy;  ///< Why `pools` are in their order; empty if no policy chose it.
  std::optional<Duration> pool_patience;  ///< Under a policy, for a shared pool's queue.
  bool runs_once = false;                 ///< Its policy may not begin it again in another pool.
  int retries = 0;
  std::optional<Duration> time_limit;
  std::optional<TimePoint> begin;
  std::optional<Array> array;
  std::vector<IdBlock> added_ids;
  std::optional<SweepRules> sweep;
  Category category = Category::Build;
  GpuSlice slice;  ///< Of each pod, or of all if they are placed together.
  Licenses licenses;
  std::vector<PodGroup> groups;  ///< None unless it is distributed.
  bool depends_on_any = false;
  bool outlasts_nodes = false;  ///< A run is queued again after a NodeFailure.
  Handover handover;
  bool external = false;  ///< It was submitted straight to its engine, and Drover only follows it.

  /// Whether its pods get one piece of one node between them. On a cluster, each exclusive pod has
  /// a node.
  [[nodiscard]] bool is_one_piece() const {
    if (handover.kubernetes) return false;
    return are_placed_together(groups, exclusive && handover.shared_dir.empty());
  }
  [[nodiscard]] const Resources& resources() const { return *this; }
  [[nodiscard]] std::int64_t run_count() const { return array ? array->size() : 1; }
  [[nodiscard]] RunIds run_ids() const { return {id, run_count(), added_ids}; }
};
DROVER_RECORD(WorkloadHeader, (Resources), id, uuid, name, type, project, user, uid, queue,
              priority, preemptible, created_at, revision, exclusive, singleton, pools, policy,
              pool_patience, runs_once, retries, time_limit, begin, array, added_ids, sweep,
              category, slice, licenses, groups, depends_on_any, outlasts_nodes, handover, external)

}  // namespace drover
