#pragma once

// Reads of workloads and what belongs to them. Call these inside Store::read.

#include <memory>

#include "store/changes.h"

namespace drover::store {

/// A part of a longer list.
struct Window {
  std::int64_t limit = 50;
  std::int64_t offset = 0;
};

template <class T>
struct Page {
  std::vector<T> items;
  std::int64_t total = 0;
};

/// The rows that somebody may see: their own, and all in some projects.
struct Scope {
  std::string user;
  std::optional<std::vector<std::string>> projects;  ///< Nothing for every project.

  [[nodiscard]] bool has(const WorkloadHeader& workload) const;

  /// A condition on the columns `user` and `project`. Its parameters are added to `cells`.
  [[nodiscard]] std::string condition(Cells& cells) const;
};

/// The workloads that "SELECT ... FROM workloads `rest`" gives.
Result<std::vector<Workload>> select_workloads(Database& database, std::string_view rest,
                                               const Cells& cells);

Result<std::optional<Workload>> find_workload(Database& database, std::int64_t id);

/// The workload that has this id, as its own or as one of its runs'.
Result<std::optional<Workload>> find_holder_of_id(Database& database, std::int64_t id);

/// The ids that a name could mean to the scope's user: their own before anyone else's, and of those
/// the live ones, or else the latest. Deleted workloads have no names.
Result<std::vector<std::int64_t>> find_by_name(Database& database, const std::string& name,
                                               const Scope& scope);

/// The names of the latest workloads, for "did you mean".
Result<std::vector<std::string>> recent_names(Database& database, const Scope& scope);

/// Without its captured environment, which is sealed.
Result<WorkloadSpec> load_spec(Database& database, std::int64_t workload, int revision);

/// A run's current attempt, whether it has a row or is untouched.
Result<Run> current_run(Database& database, const Workload& workload, std::int64_t position);

/// The current attempts of an array's runs, by position.
Result<Page<Run>> list_runs(Database& database, const Workload& workload,
                            std::optional<Phase> phase, Window window);

struct PodOfRun {
  std::shared_ptr<const Run> run;
  std::size_t rank = 0;
};

/// The attempts that were given a pod.
Result<Page<PodOfRun>> list_pods(Database& database, Target target, Window window);

Result<std::optional<Run>> find_attempt(Database& database, std::int64_t workload,
                                        std::int64_t position, int attempt);

/// Up to `most` of the runs that have a pod now, from among the latest to start.
Result<std::vector<Run>> list_live_pods(Database& database, const Workload& workload,
                                        std::int64_t most);

/// The live workloads that are not pending.
Result<std::vector<Workload>> list_started(Database& database, const Scope& scope);

struct EventFilter {
  std::string search;
  bool phases_only = false;
};
Result<Page<Event>> list_events(Database& database, Target target, const EventFilter& filter,
                                Window window);

Result<std::optional<Receipt>> find_receipt(Database& database, const std::string& user,
                                            const std::string& key);

/// A workload with some of its runs' current attempts.
struct LoadedWorkload {
  Workload workload;
  std::vector<Run> runs;
};

/// Which of a workload's runs to load: those at `target.position` if given, else all; and of those
/// only the stopped and failed ones, unless `completed_too`.
struct Load {
  Target target;
  bool with_runs = false;
  bool completed_too = false;
  std::optional<std::int64_t> index;  ///< Names a run in place of `target.position`.
};
Result<std::optional<LoadedWorkload>> load_workload(Database& database, const Load& load);

/// All that has not ended.
struct LiveState {
  std::vector<LoadedWorkload> workloads;
  std::int64_t next_id = 1;
  bool behind = false;  ///< See Store::mark_behind.
  Organization organization;
  std::vector<Habit> habits;
  Accounting accounting;
};
Result<LiveState> load_live_state(Database& database);

Result<Organization> load_organization(Database& database);

}  // namespace drover::store
