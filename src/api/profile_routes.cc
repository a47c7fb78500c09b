// The routes about profiles. A profile's runs are ordinary workloads, which a table ties together.

#include <utility>

#include "advisor/profile_figures.h"
#include "api/access.h"
#include "api/audited_call.h"
#include "api/profile_plan.h"
#include "api/reports.h"
#include "api/route.h"
#include "api/submission.h"
#include "base/text.h"
#include "store/profiles.h"

namespace drover::api {
namespace {

using control::Accepted;
using control::State;

Failure no_such_profile(const std::string& id) {
  return fail(ErrorCode::NotFound, "there is no profile " + quote(id),
              "`drover profile list` shows the ids");
}

Result<Profile> load(const Call& call, store::Database& database, std::int64_t id) {
  auto profile = TRY(store::find_profile(database, id, scope_of(call), accruing));
  if (!profile) return no_such_profile(std::to_string(id));
  advisor::sum_up(*profile);
  return std::move(*profile);
}

Result<Profile> load(const Call& call, std::int64_t id) {
  return call.services.store.read(
      [&](store::Database& database) { return load(call, database, id); });
}

Result<std::int64_t> id_in_path(const Call& call) {
  if (const auto id = parse_integer(call.id)) return *id;
  return no_such_profile(call.id);
}

Result<std::int64_t> keep(const Call& call, const Profile& profile) {
  std::int64_t id = 0;
  TRY(call.services.store.write([&](store::Database& database) -> Result<> {
    id = TRY(store::put_profile(database, profile));
    return {};
  }));
  return id;
}

/// Namesakes take turns. In one directory all must, and otherwise those of one pool.
Result<std::int64_t> submit_run(Call& call, const ProfilePlan& plan, std::int64_t id,
                                const ProfilePoint& point) {
  WorkloadSpec spec = TRY(spec_at(call, plan, point));
  spec.name = formatted("profile-{}", id);
  if (spec.work_dir.empty()) spec.name += '-' + point.pool;
  spec.singleton = !plan.together;
  spec.labels["profile"] = std::to_string(id);
  return TRY(submit_workload(call, std::move(spec))).target.workload;
}

/// Every point has its first run before any has its second.
Result<> submit_runs(Call& call, ProfilePlan& plan, std::int64_t id) {
  bool has_new_refusal = false;
  for (std::int64_t repeat = 0; repeat < plan.profile.repeats; ++repeat) {
    for (std::size_t number = 0; number < plan.profile.points.size(); ++number) {
      ProfilePoint& point = plan.profile.points[number];
      if (point.refusal) continue;
      const Result<std::int64_t> workload = submit_run(call, plan, id, point);
      if (!workload) {
        point.refusal = workload.error().message;
        has_new_refusal = true;
        continue;
      }
      TRY(call.services.store.write([&](store::Database& database) {
        return store::add_profile_run(database, id, number, *workload);
      }));
    }
  }
  if (has_new_refusal) TRY(keep(call, plan.profile));
  return {};
}

Result<> create(Call& call) {
  ProfilePlan plan = TRY(plan_profile(call));
  std::vector<std::string> warnings = std::exchange(plan.profile.warnings, {});
  const std::int64_t id = TRY(keep(call, plan.profile));
  plan.profile.id = id;
  call.audit->name_project(plan.profile.project);
  call.audit->name_object(formatted("profiles/{}", id));
  // The receipt comes first, so that a repeat of the request can never submit the runs again.
  TRY(call.commit({.apply = [&](State&) -> Result<Accepted> { return Accepted{{id}}; },
                   .receipt = std::exchange(call.receipt, std::nullopt)}));
  TRY(submit_runs(call, plan, id));
  Profile profile = TRY(load(call, id));
  profile.warnings = std::move(warnings);
  return call.reply_json(to_value(profile), 201);
}

Result<> replay(Call& call, std::int64_t id) {
  return call.reply_json(to_value(TRY(load(call, id))), 201);
}

Result<> dry_run(Call& call) {
  ProfilePlan plan = TRY(plan_profile(call));
  advisor::sum_up(plan.profile);
  return call.reply_json(to_value(plan.profile));
}

Result<> get(Call& call) {
  return call.reply_json(to_value(TRY(load(call, TRY(id_in_path(call))))));
}

Result<> list(Call& call) {
  const store::Window window = TRY(call.window(50));
  ProfileList found;
  TRY(call.services.store.read([&](store::Database& database) -> Result<> {
    const auto page = TRY(store::list_profiles(database, scope_of(call), window));
    found.total = page.total;
    found.profiles.reserve(page.items.size());
    for (const std::int64_t id : page.items)
      found.profiles.push_back(TRY(load(call, database, id)));
    return {};
  }));
  return call.reply_json(to_value(found));
}

/// In one change, or the end of one run would start the next.
Result<> stop(Call& call) {
  const std::int64_t id = TRY(id_in_path(call));
  const Profile profile = TRY(load(call, id));
  call.audit->name_project(profile.project);
  if (!call.caller.may_act_for(profile.user) && !call.rights.administers(profile.project)) {
    return fail(ErrorCode::Forbidden, formatted("profile {} belongs to {}", id, profile.user),
                "ask its owner or an administrator");
  }
  const auto stop_all = [&](State& state) -> Result<Accepted> {
    for (const ProfilePoint& point : profile.points) {
      // One that has ended or been deleted refuses, and needs no stopping.
      for (const ProfileRun& run : point.runs) (void)state.stop({run.workload}, call.caller.name);
    }
    return Accepted{};
  };
  TRY(call.commit({.apply = stop_all}));
  return call.reply_json(to_value(TRY(load(call, id))));
}

}  // namespace

std::vector<Route> profile_routes() {
  using enum Permission;
  constexpr Content profile = json_of<Profile>;
  constexpr Content request = json_of<ProfileRequest>;
  return {
      Route("POST", "/api/v1/profiles", member, create, "createProfile",
            "Run a workload over pools and sizes")
          .takes(request)
          .gives(profile, 201)
          .replayed_by(replay),
      Route("POST", "/api/v1/profiles/dry-run", member, dry_run, "tryProfile",
            "Say which points a profile would have, and the most that it could cost")
          .takes(request)
          .gives(profile),
      Route("GET", "/api/v1/profiles", signed_in, list, "listProfiles",
            "List the caller's profiles and those of their projects, the newest first")
          .paged()
          .gives(json_of<ProfileList>),
      Route("GET", "/api/v1/profiles/{id}", signed_in, get, "getProfile",
            "Give a profile's times, costs and scaling so far")
          .gives(profile),
      Route("POST", "/api/v1/profiles/{id}/stop", member, stop, "stopProfile",
            "Stop all its runs, for its owner or an administrator of its project")
          .gives(profile),
  };
}

}  // namespace drover::api
