#pragma once

// For unit tests only.

#include "base/testing.h"
#include "base/yaml.h"
#include "control/dependencies.h"
#include "control/state.h"
#include "store/store.h"

namespace drover::control {

/// A State over a real store, with the test in the place of the engine and the clock.
class Scenario {
 public:
  using Kind = engines::Observation::Kind;

  explicit Scenario(int cpus = 1, int gpus = 0)
      : node_{.pool = "default", .name = "n", .cpus = whole(cpus)} {
    for (int index = 0; index < gpus; ++index) node_.gpus.push_back({.index = index});
    restart_server();
  }

  /// Forgets all that is not in the store.
  void restart_server() {
    state_.emplace(
        must(store->read(store::load_live_state)), [](const std::string&) { return "handle"; },
        now);
    state_->configure(std::make_shared<const Config>(config));
    state_->set_nodes({node_});
    commit();
  }

  Result<Accepted> try_submit(const std::string& fields) {
    return commit_after(state_->submit(TRY(admitted(fields))));
  }
  Result<Accepted> change_dependencies(std::int64_t id, const std::string& fields) {
    Submission submission = TRY(admitted(fields));
    submission.replaces_waits = true;
    load({{id}});
    return commit_after(state_->update(id, get(id).revision, submission));
  }
  Result<Accepted> update(std::int64_t id, const std::string& fields, bool keeps_replicas = false) {
    Submission submission = TRY(admitted(fields));
    submission.keeps_replicas = keeps_replicas;
    load({{id}});
    return commit_after(state_->update(id, get(id).revision, submission));
  }
  std::int64_t submit(const std::string& fields = "") {
    return must(try_submit(fields)).target.workload;
  }

  void stop(Target target) { must(commit_after(state_->stop(target, "ann"))); }
  Result<Accepted> resume(Target target) {
    for (const store::Load& need : loads_for(get(target.workload).waits)) load(need);
    load({target, true});
    return commit_after(state_->resume(target));
  }
  Result<Accepted> restart(Target target) {
    load({target, true, true});
    return commit_after(state_->restart(target));
  }
  void remove(std::int64_t id) {
    load({{id}});
    must(commit_after(state_->remove(id, "ann")));
  }
  void finish_deletion(std::int64_t id) {
    state_->finish_deletion(id, "");
    commit();
  }

  Result<Accepted> change(const std::function<Result<Accepted>(State&)>& apply) {
    return commit_after(apply(*state_));
  }

  void pass(Duration time) {
    state_->set_time(now += time);
    commit();
  }

  /// The engine reports on the pod of a workload's run.
  void observe(Target target, engines::Observation seen) {
    seen.key = pod_key(get(target.workload), run(target));
    state_->observe(seen);
    commit();
  }
  void exit(Target target, int code = 0, std::optional<Reason> reason = {}) {
    if (code != 0 && !reason) reason = Reason::NonZeroExit;
    observe(target, {.kind = Kind::exited,
                     .started_at = now,
                     .finished_at = now,
                     .exit_code = code,
                     .reason = reason});
  }

  /// What the store has.
  [[nodiscard]] Workload get(std::int64_t id) const {
    return *must(
        store->read([&](store::Database& database) { return store::find_workload(database, id); }));
  }
  [[nodiscard]] Run run(Target target) const {
    return must(store->read([&](store::Database& database) {
      return store::current_run(database, *must(store::find_workload(database, target.workload)),
                                target.position.value_or(0));
    }));
  }
  [[nodiscard]] std::vector<std::string> history(std::int64_t id) const {
    std::vector<std::string> phases;
    for (const Event& event : must(store->read([&](store::Database& database) {
                                return store::list_events(database, {id}, {.phases_only = true},
                                                          {});
                              })).items) {
      phases.push_back(name_of(*event.phase));
    }
    return phases;
  }

  template <class Wanted>
  [[nodiscard]] std::vector<Wanted> taken() const {
    std::vector<Wanted> found;
    for (const Action& action : actions_) {
      if (const auto* one = std::get_if<Wanted>(&action)) found.push_back(*one);
    }
    return found;
  }

  [[nodiscard]] const State& state() const { return *state_; }

  TimePoint now = must(parse_time("2030-01-01"));
  Config config;  ///< In force from the next `restart_server`.
  ScratchDirectory directory;
  std::unique_ptr<store::Store> store = must(store::Store::open(directory / "db"));

 private:
  /// Also loads what it waits for.
  Result<Submission> admitted(const std::string& fields) {
    auto spec = must(from_value<WorkloadSpec>(must(parse_yaml("command: 'true'\n" + fields))));
    const Owner owner{"ann", 1000, true};
    const Terms terms = TRY(admit(spec, owner, config, *state_->organization(),
                                  [](const std::string&) { return Capabilities{}; }));
    Submission submission = submission_of(spec, terms, owner, "uuid");
    for (const store::Load& need : loads_for(submission.waits)) load(need);
    return submission;
  }

  void load(const store::Load& need) {
    state_->pin(need.target.workload);
    pinned_.push_back(need.target.workload);
    auto loaded = must(store->read(
        [&](store::Database& database) { return store::load_workload(database, need); }));
    if (loaded) state_->take_in(std::move(*loaded));
  }

  Result<Accepted> commit_after(Result<Accepted> result) {
    for (const std::int64_t id : std::exchange(pinned_, {})) state_->unpin(id);
    commit();
    return result;
  }

  void commit() {
    const Journal journal = state_->advance();
    must(store->commit({&journal.changes}, state_->next_id()));
    actions_.insert(actions_.end(), journal.actions.begin(), journal.actions.end());
  }

  Node node_;
  std::optional<State> state_;
  std::vector<std::int64_t> pinned_;
  std::vector<Action> actions_;
};

}  // namespace drover::control
