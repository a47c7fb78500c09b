#pragma once

// For unit tests only.

#include <atomic>

#include "base/testing.h"
#include "control/control.h"
#include "control/scripted_engine.h"
#include "control/simulated_clock.h"

namespace drover::control {

/// A Control with its threads, over a real store, that can be made to crash. It goes in steps: each
/// call returns when the loop has come to rest, so how the threads take turns changes no outcome.
class SimulatedServer {
 public:
  enum class Fault : std::uint8_t { none, crash, failed_commit };

  /// Asked before a step's first commit, and before each action.
  struct Faults {
    std::function<Fault()> at_commit;
    std::function<bool()> crashes_at_action;
  };

  SimulatedServer(Config config, std::vector<Node> nodes, TimePoint start, Faults faults)
      : clock(start),
        engine(std::move(nodes), [this] { return lives_to_act(); }),
        config_(std::move(config)),
        faults_(std::move(faults)),
        store_(must(store::Store::open(directory_ / "db", [this] { return may_commit(); }))) {
    // Only a power cut could tell the difference. It cannot be set within a transaction.
    must(store_->write([](store::Database& database) {
      return database.run_script("COMMIT; PRAGMA synchronous = OFF; BEGIN");
    }));
  }

  ~SimulatedServer() { kill(); }

  /// Nothing that it does on its way out reaches the store or the engine.
  void kill() {
    is_disk_lost_ = is_silenced_ = true;
    control_.reset();
    deletions.clear();
  }

  /// If it crashes as it starts, it is started again.
  void start() {
    do {
      kill();
      has_committed_ = is_disk_lost_ = is_silenced_ = false;
      control_.emplace(read(store::load_live_state), *store_, engine, config_, surroundings());
      rest();
    } while (has_crashed());
  }

  /// After a crash, the next step needs a `start`.
  [[nodiscard]] bool has_crashed() const { return is_disk_lost_ || is_silenced_; }

  /// After a failed commit, until the loop has asked the engine again.
  [[nodiscard]] bool is_recovering() const { return failed_at_recovery_ == engine.recoveries; }

  Result<Accepted> change(Change change) {
    has_committed_ = false;
    Result<Accepted> answer = control_->change(std::move(change));
    rest();
    return answer;
  }

  void pass(Duration time) {
    has_committed_ = false;
    clock.pass(time);
    rest();
  }

  /// The engine's oldest reports, and the news of all deletions, reach the loop together.
  void hear(std::size_t reports) {
    has_committed_ = false;
    ask([&](const State& /*state*/) {
      engine.send(reports);
      for (const std::int64_t id : std::exchange(deletions, {})) control_->finish_deletion(id, "");
      return true;
    });
    rest();
  }

  template <class Question>
  std::invoke_result_t<Question, const State&> ask(const Question& question) {
    return control_->ask(question);
  }

  template <class Query>
  auto read(const Query& query) -> decltype(must(query(std::declval<store::Database&>()))) {
    return must(store_->read(query));
  }

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] auto organization() const { return control_->organization(); }

  SimulatedClock clock;
  ScriptedEngine engine;
  std::vector<std::int64_t> deletions;  ///< Workloads whose files have just been cleared.

 private:
  Surroundings surroundings() {
    return {.clear_files =
                [this](const ClearFiles& files) {
                  if (lives_to_act()) deletions.push_back(files.workload);
                },
            .load_spec =
                [this](std::int64_t id, int revision) {
                  return store_->read([&](store::Database& database) {
                    return store::load_spec(database, id, revision);
                  });
                },
            .on_events = [](const std::vector<store::EventRow>& /*events*/) {}};
  }

  /// A crash here loses all of the step. Actions are still let through: there must be none.
  Result<> may_commit() {
    const bool is_first = !std::exchange(has_committed_, true) && !is_silenced_;
    const Fault fault = is_first ? faults_.at_commit() : Fault::none;
    if (fault == Fault::crash) is_disk_lost_ = true;
    if (fault == Fault::failed_commit) failed_at_recovery_ = engine.recoveries;
    if (fault == Fault::none && !is_disk_lost_) return {};
    return fail(ErrorCode::Internal, "");  // With no words, it stays out of the log.
  }

  /// The step's other journals are still committed, as if they had shared one transaction.
  bool lives_to_act() {
    if (!has_crashed()) is_silenced_ = faults_.crashes_at_action();
    return !is_silenced_;
  }

  /// Turns the loop until a turn begins with nothing due, and all before it has been acted on.
  void rest() {
    bool has_turned = false;
    for (int turn = 0; turn < 100; ++turn) {
      bool is_due = false;
      const Result<Accepted> answer = control_->change({.apply = [&](State& state) {
        is_due = state.next_wake() == state.time();
        return Accepted{};
      }});
      if (is_disk_lost_ || (answer && has_turned && (!is_due || is_recovering()))) return;
      has_turned = static_cast<bool>(answer);
    }
    throw std::runtime_error("the loop never comes to rest");
  }

  Config config_;
  Faults faults_;
  bool has_committed_ = true;  ///< In this step.
  std::atomic<bool> is_disk_lost_ = false;
  std::atomic<bool> is_silenced_ = false;
  std::atomic<int> failed_at_recovery_ = -1;
  ScratchDirectory directory_;
  std::unique_ptr<store::Store> store_;
  std::optional<Control> control_;
};

}  // namespace drover::control
