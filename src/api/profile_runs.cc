#include "api/profile_runs.h"

#include <algorithm>

#include "api/audited_call.h"
#include "api/intake.h"
#include "api/submission.h"
#include "control/dependencies.h"
#include "store/profiles.h"

namespace drover::api {
namespace {

using control::Accepted;
using control::State;

struct Candidate {
  std::size_t point = 0;
  std::optional<std::int64_t> replaces;
  std::optional<StagedWorkload> staged;
  std::optional<Error> refusal;

  void stage(Call& call, Result<WorkloadSpec> spec) {
    auto made = spec ? stage_workload(call, std::move(*spec)) : fail(std::move(spec.error()));
    if (made) {
      staged = std::move(*made);
    } else {
      refusal = std::move(made.error());
    }
  }
};

/// Refuses only if all are refused.
Result<Accepted> submit_all(State& state, std::int64_t id, const std::shared_ptr<Profile>& plan,
                            std::vector<Candidate>& candidates) {
  store::ProfileChange change{.id = id, .plan = plan};
  std::optional<Error> first_refusal;
  for (Candidate& each : candidates) {
    if (each.staged) {
      Result<Accepted> made = state.submit(std::move(each.staged->submission));
      if (made) change.runs.push_back({made->target.workload, each.point, each.replaces});
      if (!made) each.refusal = with_pools_left_out(std::move(made.error()), each.staged->terms);
    }
    if (!each.refusal) continue;
    if (plan) plan->points[each.point].refusal = each.refusal->message;
    if (!first_refusal) first_refusal = each.refusal;
  }
  if (first_refusal && change.runs.empty()) return fail(std::move(*first_refusal));
  state.add_to_profile(std::move(change));
  return Accepted{{id}};
}

/// `plan` is null unless the profile is new.
Result<> commit_all(Call& call, std::int64_t id, const std::shared_ptr<Profile>& plan,
                    std::vector<Candidate>& candidates) {
  std::vector<Wait> waits;
  for (const Candidate& each : candidates) {
    if (!each.staged) continue;
    for (const Wait& wait : each.staged->submission.waits) {
      if (std::ranges::count(waits, wait) == 0) waits.push_back(wait);
    }
  }
  Result<Accepted> committed = call.commit(
      {control::loads_for(waits),
       [&](State& state) { return submit_all(state, id, plan, candidates); }, call.receipt});
  for (const Candidate& each : candidates) {
    if (each.staged) unstage(call, *each.staged, committed && !each.refusal);
  }
  TRY(std::move(committed));
  return {};
}

/// Namesakes take turns. In one directory all must, and otherwise those of one pool.
Result<WorkloadSpec> spec_of_run(const Call& call, const ProfilePlan& plan, std::int64_t id,
                                 const ProfilePoint& point) {
  WorkloadSpec spec = TRY(spec_at(call, plan, point));
  spec.name = formatted("profile-{}", id);
  if (spec.work_dir.empty()) spec.name += '-' + point.pool;
  spec.singleton = !plan.together;
  spec.labels["profile"] = std::to_string(id);
  return spec;
}

/// As it was submitted, whatever an update has made of it.
Result<WorkloadSpec> spec_of_copy(const Call& call, const ProfileRun& run) {
  WorkloadSpec spec = TRY(call.services.secrets.whole_spec(run.workload, 1));
  spec.hold = false;
  return patched(call, spec, Value::map());
}

}  // namespace

Result<std::int64_t> submit_profile(Call& call, ProfilePlan plan) {
  std::int64_t id = 0;
  TRY(call.services.store.write([&](store::Database& database) -> Result<> {
    id = TRY(store::take_profile_id(database));
    return {};
  }));
  // Every point has its first run before any has its second.
  std::vector<Candidate> candidates;
  for (std::int64_t repeat = 0; repeat < plan.profile.repeats; ++repeat) {
    for (std::size_t number = 0; number < plan.profile.points.size(); ++number) {
      const ProfilePoint& point = plan.profile.points[number];
      if (point.refusal) continue;
      candidates.push_back({.point = number});
      candidates.back().stage(call, spec_of_run(call, plan, id, point));
    }
  }
  call.audit->name_object(formatted("profiles/{}", id));
  TRY(commit_all(call, id, std::make_shared<Profile>(std::move(plan.profile)), candidates));
  return id;
}

Result<std::vector<std::string>> resume_profile(Call& call, const Profile& profile,
                                                bool failed_only) {
  const std::int64_t id = profile.id.value_or(0);
  std::vector<Candidate> candidates;
  for (std::size_t number = 0; number < profile.points.size(); ++number) {
    for (const ProfileRun& run : profile.points[number].runs) {
      if (run.replaced_by || run.seconds || !has_ended(run.phase)) continue;
      if (failed_only && run.phase != Phase::Failed) continue;
      candidates.push_back({.point = number, .replaces = run.workload});
      candidates.back().stage(call, spec_of_copy(call, run));
    }
  }
  if (candidates.empty()) {
    return fail(ErrorCode::Conflict,
                formatted("profile {} has no run that has {}", id,
                          failed_only ? "failed" : "ended without a time"),
                formatted("`drover profile get {}` shows its runs", id));
  }
  std::ranges::sort(candidates, {}, &Candidate::replaces);
  TRY(commit_all(call, id, nullptr, candidates));
  std::vector<std::string> warnings;
  for (const Candidate& each : candidates) {
    if (!each.refusal) continue;
    warnings.push_back(formatted("workload {} is not run again: {}", each.replaces.value_or(0),
                                 each.refusal->message));
  }
  return warnings;
}

}  // namespace drover::api
