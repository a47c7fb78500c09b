#include "store/profiles.h"

#include "model/profile.h"
#include "store/columns.h"

namespace drover::store {
namespace {

constexpr std::int64_t most_measurements = 2000;

/// A later attempt may have gone on from a checkpoint, and an update may have changed the work.
constexpr std::string_view counts_sql =
    "runs.phase = 'Completed' AND runs.attempt = 1 AND NOT runs.superseded AND runs.revision = 1 "
    "AND workloads.revision = 1 AND runs.finished_at > runs.started_at";

constexpr std::string_view joined_sql =
    "profile_runs JOIN workloads ON workloads.id = profile_runs.workload "
    "JOIN runs ON runs.workload = workloads.id AND NOT runs.superseded";

Result<> add_runs(Database& database, std::int64_t id, Profile& profile,
                  Money (*accruing)(const Run&)) {
  struct Entry {
    std::size_t point = 0;
    std::int64_t workload = 0;
    bool counts = false;
    std::optional<std::int64_t> replaced_by;
  };
  std::vector<Entry> entries;
  static const std::string sql =
      formatted("SELECT point, workloads.id, {}, replaced_by FROM {} WHERE profile = ? ORDER BY 2",
                counts_sql, joined_sql);
  TRY(database.run(sql, {id}, [&](const Row& row) {
    entries.push_back(
        {static_cast<std::size_t>(row.integer(0)), row.integer(1), row.integer(2) != 0});
    return from_cell(row, 3, entries.back().replaced_by);
  }));
  for (const Entry& entry : entries) {
    const auto workload = TRY(find_workload(database, entry.workload));
    if (!workload || entry.point >= profile.points.size()) continue;
    const Run run = TRY(current_run(database, *workload, 0));
    ProfileRun made{entry.workload, run.phase, run.reason, run.message};
    made.cost = std::min(run.cost + accruing(run), most_money);
    made.started_at = run.started_at;
    made.replaced_by = entry.replaced_by;
    if (entry.counts && run.started_at && run.finished_at) {
      made.seconds = std::chrono::duration<double>(*run.finished_at - *run.started_at).count();
    }
    profile.points[entry.point].runs.push_back(std::move(made));
  }
  return {};
}

}  // namespace

Result<std::int64_t> take_profile_id(Database& database) {
  const auto id =
      TRY(database.integer("INSERT INTO profiles VALUES (NULL, '', '', '', '') RETURNING id", {}));
  TRY(database.run("DELETE FROM profiles WHERE id = ?", {to_cell(id)}));
  return id.value_or(0);
}

Result<> write_profile(Database& database, const ProfileChange& change) {
  if (const auto& plan = change.plan) {
    TRY(database.run("INSERT OR REPLACE INTO profiles VALUES (?, ?, ?, ?, ?)",
                     {change.id, plan->name, plan->user, plan->project, to_json(*plan)}));
  }
  for (const ProfileChange::NewRun& run : change.runs) {
    TRY(database.run("INSERT OR REPLACE INTO profile_runs VALUES (?, ?, ?, NULL)",
                     {run.workload, change.id, to_cell(run.point)}));
    TRY(database.run("UPDATE profile_runs SET replaced_by = ? WHERE workload = ?",
                     {run.workload, to_cell(run.replaces)}));
  }
  return {};
}

Result<std::optional<Profile>> find_profile(Database& database, std::int64_t id, const Scope& scope,
                                            Money (*accruing)(const Run&)) {
  Cells cells{id};
  const std::string sql = "SELECT json FROM profiles WHERE id = ?1 AND " + scope.condition(cells);
  std::optional<Profile> profile;
  TRY(database.run(sql, cells, [&](const Row& row) { return from_cell(row, 0, profile); }));
  if (!profile) return profile;
  profile->id = id;
  TRY(add_runs(database, id, *profile, accruing));
  return profile;
}

Result<Page<std::int64_t>> list_profiles(Database& database, const Scope& scope, Window window) {
  Cells cells;
  const std::string rest = "FROM profiles WHERE " + scope.condition(cells);
  const std::int64_t total = TRY(database.integer("SELECT count(*) " + rest, cells)).value_or(0);
  cells.insert(cells.end(), {window.limit, window.offset});
  return Page<std::int64_t>{
      TRY(database.integers(formatted("SELECT id {} ORDER BY id DESC LIMIT ? OFFSET ?", rest),
                            cells)),
      total};
}

Result<std::vector<MeasuredRun>> list_measurements(Database& database, const std::string& project) {
  static const std::string sql = formatted(
      "SELECT profiles.name, workloads.pool, workloads.gpus, workloads.cpus, "
      "runs.finished_at - runs.started_at, runs.finished_at FROM {} "
      "JOIN profiles ON profiles.id = profile WHERE profiles.project = ? AND {} "
      "ORDER BY runs.finished_at DESC LIMIT ?",
      joined_sql, counts_sql);
  std::vector<MeasuredRun> measured;
  TRY(database.run(sql, {project, most_measurements}, [&](const Row& row) -> Result<> {
    measured.push_back({.benchmark = std::string(row.text(0)),
                        .project = project,
                        .pool = std::string(row.text(1)),
                        .gpus = {row.integer(2)},
                        .cpus = {row.integer(3)},
                        .run_time = Duration(row.integer(4)),
                        .at = TimePoint(Duration(row.integer(5)))});
    return {};
  }));
  return measured;
}

}  // namespace drover::store
