#include "engines/local/local_engine.h"

#include <algorithm>

#include "engines/local/checkpoints.h"
#include "engines/local/launch.h"
#include "engines/local/runner_pool.h"
#include "engines/local/secret_directories.h"
#include "os/machine.h"

namespace drover::engines::local {
namespace {

/// NVML has no event for a process that starts using a GPU.
constexpr Duration gpu_poll_interval = 1s;

class LocalEngine final : public Engine {
 public:
  LocalEngine(Home home, Machine machine, RunnerFiles files, os::Accounts& accounts)
      : home_(std::move(home)),
        machine_(std::move(machine)),
        accounts_(accounts),
        runners_(loop_, std::move(files), os::is_network_file_system(home_.root()),
                 [this](Observation seen) { on_pod(std::move(seen)); }),
        checkpoints_(loop_, home_, [this](Observation seen) { on_pod(std::move(seen)); }) {
    if (!machine_.gpus.empty()) loop_.post([this] { poll_gpus(); });
  }
  ~LocalEngine() override { loop_.stop(); }

  [[nodiscard]] Capabilities capabilities() const override { return {}; }
  [[nodiscard]] std::string handle() const override { return runners_.handle(); }

  void observe(Observer observer) override {
    loop_.call([&] { observer_ = std::move(observer); });
  }

  void configure(const std::vector<PoolConfig>& pools) override {
    loop_.call([&] {
      pools_ = pools;
      report_nodes();
    });
  }

  void recover(std::vector<KnownPod> pods) override {
    loop_.post([this, pods = std::move(pods)] {
      held_gpus_.clear();
      for (const KnownPod& pod : pods) hold_gpus(pod.key, pod.placement);
      find_foreign_gpus();
      checkpoints_.recover(pods);
      secret_directories_.recover(pods);
      runners_.recover(pods);
    });
  }

  void start(PodRequest request) override {
    loop_.post([this, request = std::move(request)] {
      if (!unresolved_.contains(request.key)) start_now(request);
    });
  }

  void stop(const std::string& key) override {
    loop_.post([this, key] {
      if (const auto pod = unresolved_.find(key); pod != unresolved_.end()) pod->second = true;
      runners_.stop(key);
    });
  }

  void remove(const std::string& key) override {
    loop_.post([this, key] {
      runners_.remove(key);
      checkpoints_.remove(key);
      secret_directories_.remove(key);
    });
  }

  Result<Fd> exec(const std::string& key) override {
    Result<Fd> stream;
    loop_.call([&] { stream = runners_.exec(key); });
    return stream;
  }

 private:
  void start_now(const PodRequest& request) {
    const auto earlier = unresolved_.extract(request.key);
    Observation seen{.kind = Observation::Kind::exited, .key = request.key, .finished_at = now()};
    if (earlier && earlier.mapped()) {
      seen.reason = Reason::Cancelled;
      return on_pod(std::move(seen));
    }
    const Result<os::Account> owner = accounts_.of_uid(request.uid);
    if (owner) {
      hold_gpus(request.key, request.placement);
      checkpoints_.add(request.key, request.uid);
      if (!request.spec->secret_files.empty()) secret_directories_.add(request.key);
      return runners_.start(launch_for(request, *owner, machine_, nodes_, home_));
    }
    if (owner.error().code == ErrorCode::Unavailable) {
      unresolved_[request.key] = false;
      loop_.after(1s, [this, request] { start_now(request); });
      seen.kind = Observation::Kind::delayed;
      seen.message = owner.error().message;
    } else {
      seen.reason = Reason::LaunchFailure;
      seen.message = "It did not start: " + owner.error().message;
    }
    on_pod(std::move(seen));
  }

  void on_pod(Observation seen) {
    if (seen.kind == Observation::Kind::exited) checkpoints_.flush(seen.key);
    // The nodes go first: a GPU that is still busy when its pod has gone must not look free.
    if (seen.kind == Observation::Kind::exited && held_gpus_.erase(seen.key) > 0) {
      find_foreign_gpus();
    }
    if (observer_.on_pod) observer_.on_pod(std::move(seen));
  }

  void hold_gpus(const std::string& key, const Placement& placement) {
    if (!placement.gpus.empty()) held_gpus_[key] = placement.gpus;
  }

  void poll_gpus() {
    find_foreign_gpus();
    loop_.after(gpu_poll_interval, [this] { poll_gpus(); });
  }

  void find_foreign_gpus() {
    std::set<int> foreign;
    for (const Gpu& gpu : machine_.gpus) {
      const bool is_held = std::ranges::any_of(held_gpus_, [&](const auto& pod) {
        return std::ranges::count(pod.second, gpu.index) > 0;
      });
      if (!is_held && machine_.is_gpu_in_use(gpu.index)) foreign.insert(gpu.index);
    }
    if (std::exchange(foreign_gpus_, foreign) != foreign) report_nodes();
  }

  void report_nodes() {
    nodes_ = machine_.divide(pools_, foreign_gpus_);
    if (observer_.on_nodes && !nodes_.empty()) observer_.on_nodes(nodes_);
  }

  const Home home_;
  const Machine machine_;
  os::Accounts& accounts_;
  os::EventLoop loop_;
  RunnerPool runners_;
  Checkpoints checkpoints_;
  SecretDirectories secret_directories_{home_};
  Observer observer_;
  std::vector<PoolConfig> pools_;
  std::vector<Node> nodes_;
  std::map<std::string, std::vector<int>> held_gpus_;
  std::set<int> foreign_gpus_;

  /// Pods whose owner could not be looked up yet, and whether each has been asked to stop.
  std::map<std::string, bool> unresolved_;
};

}  // namespace

Result<std::unique_ptr<Engine>> make_local_engine(Home home, Machine machine,
                                                  std::string_view runner_program,
                                                  const os::Spawner& spawner,
                                                  os::Accounts& accounts) {
  RunnerFiles files = TRY(RunnerFiles::open(home.runners(), runner_program, spawner));
  return std::make_unique<LocalEngine>(std::move(home), std::move(machine), std::move(files),
                                       accounts);
}

}  // namespace drover::engines::local
