#pragma once

// One workload, run over pools and sizes. docs/profile.md has the rules.

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"

namespace drover {

inline constexpr std::int64_t most_profile_runs = 100;

/// At most one of `gpus`, `cpus` and `nodes` is given.
struct ProfileRequest {
  WorkloadSpec spec;
  std::vector<std::string> pools;  ///< By default the spec's, or else all of its queue's.
  std::vector<Milli> gpus;
  std::vector<Milli> cpus;
  std::vector<Milli> nodes;
  std::int64_t repeats = 1;
  bool together = false;  ///< Its runs need not take turns.
};
DROVER_RECORD(ProfileRequest, (), spec, pools, gpus, cpus, nodes, repeats, together)

BOOST_DEFINE_ENUM_CLASS(ProfileAxis, gpus, cpus, nodes)
BOOST_DEFINE_ENUM_CLASS(PointState, Planned, Refused, Pending, Running, Measured, Failed, Stopped,
                        Unmeasured)

/// What `cost` is compared in where no pool has a price.
BOOST_DEFINE_ENUM_CLASS(CostBasis, credits, gpu_hours, cpu_hours)

struct ProfileRun {
  std::int64_t workload = 0;
  Phase phase = Phase::Pending;
  std::optional<Reason> reason;
  std::string message;
  std::optional<double> seconds;  ///< Only if it completed, unchanged and at its first attempt.
  Money cost;
  std::optional<TimePoint> started_at;
  std::optional<std::int64_t> replaced_by;  ///< By a resume. Only its cost then counts.
};
DROVER_RECORD(ProfileRun, (), workload, phase, reason, message, seconds, cost, started_at,
              replaced_by)

/// One size in one pool. Its figures are the medians of the runs that have `seconds`.
struct ProfilePoint {
  std::string pool;
  std::optional<Milli> size;
  Resources resources;  ///< Of all the pods of one run.
  std::optional<Money> hourly_cost;
  std::optional<Money> max_cost;  ///< Of all its runs; none with a price and no time limit.
  std::optional<std::string> refusal;

  PointState state = PointState::Planned;
  std::vector<ProfileRun> runs;
  std::optional<double> seconds;
  std::optional<Money> cost;
  std::optional<double> resource_hours;  ///< Of its GPUs, or of its CPUs if it has none.
  std::optional<double> speedup;         ///< Over the smallest size that its pool has measured.
  std::optional<double> efficiency;      ///< The speed-up over the growth in size; 1 is perfect.
  std::optional<bool> pareto;            ///< Whether no other point is as fast and as cheap.
};
DROVER_RECORD(ProfilePoint, (), pool, size, resources, hourly_cost, max_cost, refusal, state, runs,
              seconds, cost, resource_hours, speedup, efficiency, pareto)

struct Profile {
  std::optional<std::int64_t> id;  ///< None in a dry run.
  std::string name;                ///< Of its spec, and of its measurements as a benchmark.
  std::string project;
  std::string user;
  TimePoint created_at;
  std::optional<ProfileAxis> varies;
  std::int64_t repeats = 1;
  std::vector<ProfilePoint> points;

  RunCounts runs;
  std::optional<TimePoint> expected_end;  ///< None until a run has a time, or while none runs.
  Money cost;                             ///< So far.
  std::optional<Money> max_cost;
  CostBasis cost_basis = CostBasis::credits;
  std::vector<std::string> warnings;  ///< About the request that this answers.

  [[nodiscard]] bool is_over() const { return runs.pending + runs.running == 0; }
};
DROVER_RECORD(Profile, (), id, name, project, user, created_at, varies, repeats, points, runs,
              expected_end, cost, max_cost, cost_basis, warnings)

struct ProfileList {
  std::vector<Profile> profiles;
  std::int64_t total = 0;
};
DROVER_RECORD(ProfileList, (), profiles, total)

}  // namespace drover
