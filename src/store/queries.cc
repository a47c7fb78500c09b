#include "store/queries.h"

#include <algorithm>

#include "model/serving.h"
#include "store/accounting.h"
#include "store/columns.h"

namespace drover::store {
namespace {

constexpr std::string_view is_live =
    "phase IN ('Pending', 'Initializing', 'Running', 'Degraded', 'Debugging', 'Stopping', "
    "'Deleting')";

template <class T>
std::optional<T> first_of(std::vector<T> records) {
  if (records.empty()) return std::nullopt;
  return std::move(records[0]);
}

template <class T>
Result<Page<T>> select_page(Database& database, std::string_view from, Cells cells,
                            std::string_view order, Window window) {
  Page<T> page{.total =
                   TRY(database.integer(formatted("SELECT count(*) {}", from), cells)).value_or(0)};
  cells.insert(cells.end(), {window.limit, window.offset});
  page.items =
      TRY(select<T>(database, formatted("{} ORDER BY {} LIMIT ? OFFSET ?", from, order), cells));
  return page;
}

/// The runs of a target, as a condition and its parameters.
constexpr std::string_view runs_of_target =
    "FROM runs WHERE workload = ? AND position BETWEEN ? AND ?";
Cells cells_of(Target target) {
  return {target.workload, target.position.value_or(0), target.position.value_or(INT64_MAX)};
}

}  // namespace

bool Scope::has(const WorkloadHeader& workload) const {
  return !projects || workload.user == user || std::ranges::count(*projects, workload.project) > 0;
}

std::string Scope::condition(Cells& cells) const {
  if (!projects) return "TRUE";
  cells.insert(cells.end(), {user, to_json(*projects)});
  return formatted("(user = ?{} OR project IN (SELECT value FROM json_each(?{})))",
                   cells.size() - 1, cells.size());
}

Result<std::vector<Workload>> select_workloads(Database& database, std::string_view rest,
                                               const Cells& cells) {
  static const std::string start =
      formatted("SELECT {}, {} FROM workloads ", column_names<WorkloadHeader>(),
                column_names<WorkloadState>());
  std::vector<Workload> workloads;
  TRY(database.run(start + std::string(rest), cells, [&](const Row& row) -> Result<> {
    Workload& workload = workloads.emplace_back();
    TRY(read_columns<WorkloadHeader>(row, 0, workload));
    return read_columns<WorkloadState>(row, column_count<WorkloadHeader>, workload);
  }));
  return workloads;
}

Result<std::optional<Workload>> find_workload(Database& database, std::int64_t id) {
  return first_of(TRY(select_workloads(database, "WHERE id = ?", {id})));
}

Result<std::optional<Workload>> find_holder_of_id(Database& database, std::int64_t id) {
  std::optional<Workload> nearest =
      first_of(TRY(select_workloads(database, "WHERE id <= ? ORDER BY id DESC LIMIT 1", {id})));
  if (!nearest || nearest->id == id) return nearest;
  if (!has_replicas(*nearest) && nearest->run_ids().position_of(id)) return nearest;
  return first_of(TRY(select_workloads(
      database,
      "WHERE added_ids != '[]' AND EXISTS (SELECT 1 FROM json_each(added_ids) AS block WHERE "
      "? - json_extract(block.value, '$.id') BETWEEN 0 AND json_extract(block.value, '$.count') - "
      "1)",
      {id})));
}

Result<std::vector<std::int64_t>> find_by_name(Database& database, const std::string& name,
                                               const Scope& scope) {
  Cells cells{name, scope.user};
  const std::string is_visible = scope.condition(cells);
  for (const char* owner : {"user = ?2", "user != ?2"}) {
    const std::string named = formatted(
        "SELECT id FROM workloads INDEXED BY workloads_by_name "
        "WHERE name = ?1 AND {} AND {} AND deleted_at IS NULL",
        owner, is_visible);
    for (const std::string& sql : {formatted("{} AND {} ORDER BY id LIMIT 20", named, is_live),
                                   named + " ORDER BY id DESC LIMIT 1"}) {
      auto ids = TRY(database.integers(sql, cells));
      if (!ids.empty()) return ids;
    }
  }
  return {};
}

Result<std::vector<std::string>> recent_names(Database& database, const Scope& scope) {
  Cells cells;
  const std::string sql = formatted(
      "SELECT name FROM workloads WHERE deleted_at IS NULL AND {} ORDER BY id DESC LIMIT 500",
      scope.condition(cells));
  std::vector<std::string> names;
  TRY(database.run(sql, cells, [&](const Row& row) -> Result<> {
    names.emplace_back(row.text(0));
    return {};
  }));
  return names;
}

Result<WorkloadSpec> load_spec(Database& database, std::int64_t workload, int revision) {
  std::optional<WorkloadSpec> spec;
  TRY(database.run("SELECT json FROM specs WHERE workload = ? AND revision = ?",
                   {workload, revision}, [&](const Row& row) -> Result<> {
                     spec = TRY(from_own_json<WorkloadSpec>(row.text(0)));
                     return {};
                   }));
  if (!spec) return fail(ErrorCode::NotFound, formatted("workload {} has no spec", workload));
  return std::move(*spec);
}

Result<Run> current_run(Database& database, const Workload& workload, std::int64_t position) {
  auto run = first_of(TRY(select<Run>(
      database, "FROM runs WHERE workload = ? AND position = ? ORDER BY attempt DESC LIMIT 1",
      {workload.id, position})));
  return run ? std::move(*run) : untouched_run(workload, position);
}

Result<Page<Run>> list_runs(Database& database, const Workload& workload,
                            std::optional<Phase> phase, Window window) {
  // The untouched runs have no rows, so choose the positions first.
  std::vector<std::int64_t> positions;
  if (phase) {
    positions = TRY(database.integers(
        "SELECT position FROM runs WHERE workload = ? AND NOT superseded AND phase = ?",
        {workload.id, name_of(*phase)}));
  }
  Page<Run> page{.total = phase ? std::ssize(positions) : workload.runs.total};
  if (phase == untouched_run(workload, 0).phase) {
    page.total += workload.untouched.count(workload.runs.total);
    // Those after this many cannot be on the page.
    std::int64_t taken = 0;
    for (std::int64_t position = workload.untouched.first;
         position < workload.runs.total && taken - window.offset < window.limit; ++position) {
      if (!workload.untouched.contains(position)) continue;
      positions.push_back(position);
      ++taken;
    }
  }
  std::ranges::sort(positions);

  for (auto i = window.offset; i < page.total && i - window.offset < window.limit; ++i) {
    page.items.push_back(
        TRY(current_run(database, workload, phase ? positions[static_cast<std::size_t>(i)] : i)));
  }
  return page;
}

Result<Page<PodOfRun>> list_pods(Database& database, Target target, Window window) {
  Page<PodOfRun> page;
  std::vector<std::pair<std::int64_t, int>> attempts;
  std::int64_t first_rank = 0;
  TRY(database.run(
      formatted("SELECT position, attempt, json_array_length(pods) {} ORDER BY position, attempt",
                runs_of_target),
      cells_of(target), [&](const Row& row) -> Result<> {
        const std::int64_t before = std::exchange(page.total, page.total + row.integer(2));
        if (page.total <= std::max(before, window.offset) || before - window.offset >= window.limit)
          return {};
        if (attempts.empty()) first_rank = window.offset - before;
        attempts.emplace_back(row.integer(0), static_cast<int>(row.integer(1)));
        return {};
      }));
  for (const auto& [position, attempt] : attempts) {
    const auto run = std::make_shared<const Run>(
        TRY(find_attempt(database, target.workload, position, attempt)).value_or(Run{}));
    for (auto rank = static_cast<std::size_t>(std::exchange(first_rank, 0));
         rank < run->pods.size() && std::ssize(page.items) < window.limit; ++rank) {
      page.items.push_back({run, rank});
    }
  }
  return page;
}

Result<std::optional<Run>> find_attempt(Database& database, std::int64_t workload,
                                        std::int64_t position, int attempt) {
  return first_of(
      TRY(select<Run>(database, "FROM runs WHERE workload = ? AND position = ? AND attempt = ?",
                      {workload, position, std::int64_t{attempt}})));
}

Result<std::vector<Run>> list_live_pods(Database& database, const Workload& workload,
                                        std::int64_t most) {
  auto runs = TRY(select<Run>(database,
                              formatted("FROM runs WHERE workload = ? AND pods != '[]' AND {} "
                                        "AND phase != 'Pending' ORDER BY position DESC LIMIT ?",
                                        is_live),
                              {workload.id, std::min(most, workload.runs.running)}));
  std::ranges::reverse(runs);
  return runs;
}

Result<std::vector<Workload>> list_started(Database& database, const Scope& scope) {
  Cells cells;
  const std::string is_visible = scope.condition(cells);
  return select_workloads(
      database, formatted("WHERE {} AND phase != 'Pending' AND {}", is_live, is_visible), cells);
}

Result<Page<Event>> list_events(Database& database, Target target, const EventFilter& filter,
                                Window window) {
  Cells cells{target.workload, filter.phases_only, filter.search};
  const bool is_of_all_runs =
      !target.position && !filter.phases_only &&
      has_replicas(TRY(find_workload(database, target.workload)).value_or(Workload{}));
  if (!is_of_all_runs) cells.emplace_back(target.position.value_or(EventRow::whole_workload));
  return select_page<Event>(
      database,
      formatted("FROM events WHERE workload = ? AND (NOT ? OR phase IS NOT NULL) "
                "AND instr(lower(type || ' ' || reason || ' ' || message), lower(?)){}",
                is_of_all_runs ? "" : " AND position = ?"),
      std::move(cells), "id", window);
}

Result<std::optional<Receipt>> find_receipt(Database& database, const std::string& user,
                                            const std::string& key) {
  return first_of(
      TRY(select<Receipt>(database, "FROM receipts WHERE user = ? AND \"key\" = ?", {user, key})));
}

Result<std::optional<LoadedWorkload>> load_workload(Database& database, const Load& load) {
  std::optional<Workload> workload = TRY(find_workload(database, load.target.workload));
  if (!workload) return std::nullopt;
  LoadedWorkload loaded{std::move(*workload)};
  if (has_replicas(loaded.workload)) {
    loaded.runs = TRY(select<Run>(database, "FROM runs WHERE workload = ? AND NOT superseded",
                                  {loaded.workload.id}));
    return loaded;
  }
  if (!load.with_runs && loaded.workload.array) return loaded;
  Target target = load.target;
  if (load.index && loaded.workload.array) {
    target.position = loaded.workload.array->position_of(*load.index);
  }
  Cells cells = cells_of(target);
  cells.emplace_back(load.completed_too || target.position || !loaded.workload.array);
  loaded.runs = TRY(select<Run>(
      database, formatted("{} AND NOT superseded AND (? OR phase != 'Completed')", runs_of_target),
      cells));
  return loaded;
}

Result<Organization> load_organization(Database& database) {
  Organization organization;
  TRY(database.run("SELECT json FROM organization", {},
                   [&](const Row& row) { return from_cell(row, 0, organization); }));
  return organization;
}

Result<LiveState> load_live_state(Database& database) {
  LiveState state{.next_id = TRY(database.integer("SELECT next_id FROM counters")).value_or(1),
                  .behind = TRY(database.integer("SELECT behind FROM counters")) == 1,
                  .organization = TRY(load_organization(database)),
                  .habits = TRY(select<Habit>(database, "FROM habits", {})),
                  .accounting = TRY(load_accounting(database))};
  const std::string its_runs =
      formatted("FROM runs WHERE workload = ? AND NOT superseded AND (? OR {})", is_live);
  for (Workload& workload : TRY(select_workloads(database, formatted("WHERE {}", is_live), {}))) {
    auto runs = TRY(
        select<Run>(database, its_runs, {workload.id, !workload.array || has_replicas(workload)}));
    state.workloads.push_back({std::move(workload), std::move(runs)});
  }
  return state;
}

}  // namespace drover::store
