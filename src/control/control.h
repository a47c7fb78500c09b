#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "control/actor.h"
#include "control/committer.h"
#include "control/forecast_cache.h"
#include "control/state.h"
#include "control/watchers.h"

namespace drover::control {

/// A request to change the state.
struct Change {
  /// What it needs in memory. Those that have ended are loaded first.
  std::vector<store::Load> needs;
  std::function<Result<Accepted>(State&)> apply;
  std::optional<store::Receipt> receipt;             ///< Committed with it, if it succeeds.
  std::function<AuditEntry(const Accepted&)> audit;  ///< Likewise.
};

/// The loop: apply, commit, act. One thread owns the State, and never waits for anything but its
/// next event. The public calls are for any other thread.
class Control {
 public:
  /// Takes up where the store left off, and asks the engine what became of each pod.
  Control(store::LiveState stored, store::Store& store, engines::Engine& engine, Config config,
          Surroundings surroundings);

  /// No call may be under way. Pods go on.
  ~Control();

  /// Returns once the change is on disk, or was refused.
  Result<Accepted> change(Change change);

  /// Runs `question` on the loop's thread and returns its answer. Keep it short.
  template <class Question>
  auto ask(const Question& question) {
    std::invoke_result_t<Question, const State&> answer;
    inspect([&](const State& state) { answer = question(state); });
    return answer;
  }

  void finish_deletion(std::int64_t id, std::string problem);

  void configure(Config config);
  [[nodiscard]] std::shared_ptr<const Config> config() const;
  [[nodiscard]] std::shared_ptr<const Organization> organization() const;

  /// When pending workloads should start. It is worked out on the caller's thread.
  std::shared_ptr<const scheduler::Forecast> forecast();

  Watchers& watchers() { return watchers_; }

 private:
  struct Request;
  using Task = std::function<void()>;

  void post(Task task);
  void inspect(const std::function<void(const State&)>& look);
  void run();
  void advance();
  void begin(const std::shared_ptr<Request>& request);
  void load_for(const std::shared_ptr<Request>& request, int epoch);
  void apply(const std::shared_ptr<Request>& request);
  void put_in_force();
  void adopt_accounts();
  void on_site(Site site);
  void on_pod(engines::Observation seen);
  void start_over(store::LiveState stored, int epoch);

  store::Store& store_;
  engines::Engine& engine_;
  Watchers watchers_;
  decltype(Surroundings::user_of) user_of_;
  Actor actor_;
  ForecastCache forecasts_;

  mutable std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<Task> tasks_;
  Config file_config_;
  std::shared_ptr<const Site> site_;
  std::shared_ptr<const Config> config_;  ///< The two together.
  std::shared_ptr<const Organization> organization_;

  // Only for the loop's thread.
  State state_;
  std::vector<Node> nodes_;
  int epoch_ = 0;
  decltype(Batch::waiters) waiters_;
  std::vector<AuditEntry> audit_;
  std::vector<Task> questions_;
  std::optional<std::chrono::steady_clock::time_point> recover_at_;  ///< Nothing starts till then.
  bool is_stopping_ = false;

  Committer committer_;
  std::thread thread_;
};

}  // namespace drover::control
