// The routes about profiles. A profile's runs are ordinary workloads, which a table ties together.

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "advisor/profile_figures.h"
#include "api/access.h"
#include "api/audited_call.h"
#include "api/csv_reply.h"
#include "api/profile_runs.h"
#include "api/reports.h"
#include "api/route.h"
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
  profile->expected_end = advisor::expected_end(*profile, now());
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

Result<> reply_with_profile(Call& call, std::int64_t id, int status,
                            std::vector<std::string> warnings = {}) {
  Profile profile = TRY(load(call, id));
  profile.warnings = std::move(warnings);
  return call.reply_json(to_value(profile), status);
}

/// Held by a stop and a resume, so that each sees all the runs that one before it has made.
std::mutex& turn_of(std::int64_t id) {
  static std::array<std::mutex, 64> turns;
  return turns.at(static_cast<std::size_t>(id) % turns.size());
}

Result<> create(Call& call) {
  ProfilePlan plan = TRY(plan_profile(call));
  std::vector<std::string> warnings = std::exchange(plan.profile.warnings, {});
  const std::int64_t id = TRY(submit_profile(call, std::move(plan)));
  return reply_with_profile(call, id, 201, std::move(warnings));
}

Result<> dry_run(Call& call) {
  ProfilePlan plan = TRY(plan_profile(call));
  advisor::sum_up(plan.profile);
  return call.reply_json(to_value(plan.profile));
}

Result<> get(Call& call) {
  return reply_with_profile(call, TRY(id_in_path(call)), 200);
}

Result<> points_as_csv(Call& call) {
  static const std::vector<std::string> columns{
      "pool",          "size",    "gpus",       "cpus",   "state", "seconds", "cost",
      "resourceHours", "speedup", "efficiency", "pareto", "runs",  "refusal"};
  const std::int64_t id = TRY(id_in_path(call));
  const Profile profile = TRY(load(call, id));
  TRY(begin_csv(call, formatted("profile-{}.csv", id), join(columns, ",")));
  for (const ProfilePoint& point : profile.points) {
    const auto is_timed = [](const ProfileRun& run) { return run.seconds.has_value(); };
    Value row = to_value(point);
    row.set("gpus", to_value(point.resources.gpus));
    row.set("cpus", to_value(point.resources.cpus));
    row.set("runs", Value::integer(std::ranges::count_if(point.runs, is_timed)));
    TRY(call.exchange.write(csv_cells(row, columns) + "\r\n"));
  }
  return call.exchange.finish();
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
  const std::scoped_lock turn(turn_of(id));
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
  return reply_with_profile(call, id, 200);
}

/// The copies run as the caller, with the environment that was captured for the owner.
Result<> resume(Call& call) {
  const std::int64_t id = TRY(id_in_path(call));
  const bool failed_only = TRY(call.flag("failedOnly"));
  const std::scoped_lock turn(turn_of(id));
  const Profile profile = TRY(load(call, id));
  call.audit->name_project(profile.project);
  if (call.caller.name != profile.user) {
    return fail(ErrorCode::Forbidden, formatted("profile {} belongs to {}", id, profile.user),
                "ask its owner");
  }
  return reply_with_profile(call, id, 200, TRY(resume_profile(call, profile, failed_only)));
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
          .replayed_by(
              [](Call& call, std::int64_t id) { return reply_with_profile(call, id, 201); }),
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
      Route("GET", "/api/v1/profiles/{id}/points.csv", signed_in, points_as_csv, "exportProfile",
            "Give the same as CSV, with a row for each pool and size")
          .gives({"text/csv"}),
      Route("POST", "/api/v1/profiles/{id}/resume", member, resume, "resumeProfile",
            "Submit again the runs that have ended without a time, for its owner")
          .takes({{"failedOnly", "boolean", "Only those that have failed"}})
          .gives(profile)
          .replayed_by(
              [](Call& call, std::int64_t id) { return reply_with_profile(call, id, 200); }),
      Route("POST", "/api/v1/profiles/{id}/stop", member, stop, "stopProfile",
            "Stop all its runs, for its owner or an administrator of its project")
          .gives(profile),
  };
}

}  // namespace drover::api
