#include "engines/local/local_engine.h"

#include <algorithm>

#include "engines/local/checkpoints.h"
#include "engines/local/container_runtimes.h"
#include "engines/local/job_commands.h"
#include "engines/local/launch.h"
#include "engines/local/runner_copy.h"
#include "engines/local/runner_pool.h"
#include "engines/local/secret_directories.h"
#include "engines/pod_environment.h"
#include "model/pod_features.h"
#include "os/machine.h"

namespace drover::engines::local {
namespace {

/// NVML has no event for a process that starts using a GPU.
constexpr Duration gpu_poll_interval = 1s;

class LocalEngine final : public Engine {
 public:
  LocalEngine(Home home, Machine machine, RunnerFiles files, std::string_view runner_program,
              os::Accounts& accounts)
      : home_(std::move(home)),
        machine_(std::move(machine)),
        accounts_(accounts),
        runners_(
            loop_, std::move(files), os::is_network_file_system(home_.root()),
            [this](Observation seen) { on_pod(std::move(seen)); },
            [this](PodSamples samples) {
              if (sample_sink()) sample_sink()(std::move(samples));
            }),
        checkpoints_(loop_, home_, [this](Observation seen) { on_attempt(std::move(seen)); }),
        runner_copy_(home_, runner_program) {
    if (!machine_.gpus.empty()) loop_.post([this] { poll_gpus(); });
  }
  ~LocalEngine() override { loop_.stop(); }

  [[nodiscard]] Capabilities capabilities(const std::string& /*pool*/) const override {
    return {.images = has_container_runtime()};
  }
  [[nodiscard]] std::string handle(const std::string& /*pool*/) const override {
    return runners_.handle();
  }

  void observe(Observer observer) override {
    loop_.call([&] { observer_ = std::move(observer); });
  }

  void configure(const Config& config) override {
    loop_.call([&] {
      pools_ = config.pools;
      is_configured_ = true;
      report_nodes();
    });
  }

  void recover(std::vector<KnownPod> attempts) override {
    loop_.post([this, attempts = std::move(attempts)] { recover_now(attempts); });
  }

  void start(PodRequest request) override {
    loop_.post([this, request = std::move(request)] {
      if (!unprepared_.contains(request.key)) start_now(request);
    });
  }

  void stop(const std::string& key) override {
    loop_.post([this, key] { stop_now(key); });
  }

  void signal(const std::string& key, int number, SignalTarget to) override {
    loop_.post([this, key, number, to] {
      for (std::string& pod : pod_keys_of(key))
        runners_.signal(signal_for(std::move(pod), number, to));
    });
  }

  void remove(const std::string& key) override {
    loop_.post([this, key] {
      for (const std::string& pod : pod_keys_of(key)) {
        runners_.remove(pod);
        secret_directories_.remove(pod);
      }
      gangs_.erase(key);
      checkpoints_.remove(key);
      directories_.remove(key);
    });
  }

  Result<Fd> exec(const std::string& key, std::size_t rank) override {
    Result<Fd> stream;
    loop_.call([&] { stream = runners_.exec(key_of_pod(key, rank)); });
    return stream;
  }

 private:
  void recover_now(const std::vector<KnownPod>& attempts) {
    held_gpus_.clear();
    gangs_.clear();
    directories_.recover(attempts);
    if (attempts.empty()) runner_copy_.clear();
    std::vector<KnownPod> pods;
    for (const KnownPod& attempt : attempts) {
      hold_gpus(attempt.key, attempt.pods);
      if (attempt.pods.size() > 1) {
        Gang& gang =
            gangs_.try_emplace(attempt.key, attempt.key, attempt.pods.size(), attempt.has_started)
                .first->second;
        if (const Plan* plan = directories_.plan_of(attempt.key)) gang.seat(plan->seats());
        if (attempt.stopping) gang.stop();
      }
      for (std::string& key : pod_keys_of(attempt.key)) {
        pods.push_back(
            {.key = std::move(key), .handle = attempt.handle, .stopping = attempt.stopping});
      }
    }
    find_foreign_gpus();
    checkpoints_.recover(attempts);
    secret_directories_.recover(pods);
    runners_.recover(pods);
  }

  [[nodiscard]] std::vector<std::string> pod_keys_of(const std::string& attempt) const {
    const auto gang = gangs_.find(attempt);
    std::vector<std::string> keys(gang == gangs_.end() ? 1 : gang->second.size());
    for (std::size_t rank = 0; rank < keys.size(); ++rank) keys[rank] = key_of_pod(attempt, rank);
    return keys;
  }

  void start_now(const PodRequest& request) {
    const auto earlier = unprepared_.extract(request.key);
    Observation seen{.kind = Observation::Kind::exited, .key = request.key, .finished_at = now()};
    if (earlier && earlier.mapped()) {
      if (gangs_.contains(request.key)) return;  // The gang reports its own end.
      seen.reason = Reason::Cancelled;
      return on_attempt(std::move(seen));
    }
    const Result<> launched = launch(request);
    if (launched) return;
    const Error& error = launched.error();
    if (error.code == ErrorCode::Unavailable || error.code == ErrorCode::NoSpace) {
      unprepared_[request.key] = false;
      loop_.after(1s, [this, request] { start_now(request); });
      seen.kind = Observation::Kind::delayed;
      seen.message = error.message;
    } else {
      seen.reason = Reason::LaunchFailure;
      seen.message = "It did not start: " + error.message;
    }
    // Pods that an earlier server started must have gone before the attempt is over.
    const auto gang = gangs_.find(request.key);
    if (gang == gangs_.end() || seen.kind != Observation::Kind::exited)
      return on_attempt(std::move(seen));
    for (const std::size_t rank : gang->second.take_unstarted()) {
      react(request.key, gang->second.hear(rank, seen));
    }
  }

  Result<> launch(const PodRequest& request) {
    const WorkloadSpec& spec = *request.spec;
    const os::Account owner = TRY(accounts_.of_uid(request.uid));
    std::vector<Member> members = members_of(spec);
    if (runs_as_slurm_job(spec) && !has_job_commands_) {
      TRY(install_job_commands(home_));
      has_job_commands_ = true;
    }
    const Plan* plan = nullptr;
    if (spec.batch || spec.distributed) plan = TRY(directories_.prepare(request, members, owner));
    const Site site{home_, machine_, nodes_, needs_setup(spec) ? TRY(runner_copy_.path()) : ""};
    const std::vector<protocol::Launch> launches =
        launches_for(request, std::move(members), owner, plan, site);

    std::vector<std::size_t> ranks{0};
    if (plan != nullptr && launches.size() > 1) {
      Gang& gang =
          gangs_.try_emplace(request.key, request.key, launches.size(), false).first->second;
      gang.seat(plan->seats());
      ranks = gang.take_unstarted();
    }
    hold_gpus(request.key, request.pods);
    checkpoints_.add(request.key, request.uid);
    // The first goes last, since it may look for the others at once.
    std::ranges::reverse(ranks);
    for (const std::size_t rank : ranks) {
      if (!launches[rank].secrets_path.empty()) secret_directories_.add(launches[rank].key);
      runners_.start(launches[rank]);
    }
    return {};
  }

  void stop_now(const std::string& key) {
    if (const auto pod = unprepared_.find(key); pod != unprepared_.end()) pod->second = true;
    const auto gang = gangs_.find(key);
    if (gang == gangs_.end()) return runners_.stop(key);
    react(key, gang->second.stop());
  }

  void on_pod(Observation seen) {
    const auto [key, rank] = split_pod_key(seen.key);
    const auto gang = gangs_.find(key);
    if (gang == gangs_.end()) return on_attempt(std::move(seen));
    react(key, gang->second.hear(rank, std::move(seen)));
  }

  void react(const std::string& key, Gang::Reaction reaction) {
    for (const std::size_t rank : reaction.to_stop) {
      // Later, since the pool may be in the middle of telling us.
      loop_.post([this, pod = key_of_pod(key, rank)] { runners_.stop(pod); });
    }
    if (reaction.report) on_attempt(std::move(*reaction.report));
  }

  void on_attempt(Observation seen) {
    if (seen.kind == Observation::Kind::exited) checkpoints_.flush(seen.key);
    // The nodes go first: a GPU that is still busy when its pod has gone must not look free.
    if (seen.kind == Observation::Kind::exited && held_gpus_.erase(seen.key) > 0) {
      find_foreign_gpus();
    }
    if (observer_.on_pod) observer_.on_pod(std::move(seen));
  }

  void hold_gpus(const std::string& key, const std::vector<Placement>& pods) {
    for (const Placement& pod : pods) {
      if (!pod.gpus.empty()) held_gpus_[key].insert(pod.gpus.begin(), pod.gpus.end());
    }
  }

  void poll_gpus() {
    find_foreign_gpus();
    loop_.after(gpu_poll_interval, [this] { poll_gpus(); });
  }

  void find_foreign_gpus() {
    std::set<int> foreign;
    for (const Gpu& gpu : machine_.gpus) {
      const bool is_held = std::ranges::any_of(
          held_gpus_, [&](const auto& pod) { return pod.second.contains(gpu.index); });
      if (!is_held && machine_.is_gpu_in_use(gpu.index)) foreign.insert(gpu.index);
    }
    if (std::exchange(foreign_gpus_, foreign) != foreign) report_nodes();
  }

  void report_nodes() {
    nodes_ = machine_.divide(pools_, foreign_gpus_);
    if (observer_.on_nodes && is_configured_) observer_.on_nodes(nodes_);
  }

  const Home home_;
  const Machine machine_;
  os::Accounts& accounts_;
  os::EventLoop loop_;
  RunnerPool runners_;
  Checkpoints checkpoints_;
  RunnerCopy runner_copy_;
  SecretDirectories secret_directories_{home_};
  AttemptDirectories directories_{home_};
  std::map<std::string, Gang> gangs_;  ///< By key, those attempts that have several pods.
  bool has_job_commands_ = false;
  bool is_configured_ = false;
  Observer observer_;
  std::vector<PoolConfig> pools_;
  std::vector<Node> nodes_;
  std::map<std::string, std::set<int>> held_gpus_;
  std::set<int> foreign_gpus_;

  /// Attempts that wait for an account or for room on the disk, and whether each is to stop.
  std::map<std::string, bool> unprepared_;
};

}  // namespace

Result<std::unique_ptr<Engine>> make_local_engine(Home home, Machine machine,
                                                  std::string_view runner_program,
                                                  const os::Spawner& spawner,
                                                  os::Accounts& accounts) {
  RunnerFiles files = TRY(RunnerFiles::open(home.runners(), runner_program, spawner));
  return std::make_unique<LocalEngine>(std::move(home), std::move(machine), std::move(files),
                                       runner_program, accounts);
}

}  // namespace drover::engines::local
