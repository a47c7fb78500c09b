#include "engines/router.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

namespace drover::engines {
namespace {

class Router final : public Engine {
 public:
  Router(EngineSet engines, const Config& config) : engines_(std::move(engines)) {
    note_pools(config);
  }

  [[nodiscard]] Capabilities capabilities(const std::string& pool) const override {
    return engine_for(pool).capabilities(pool);
  }

  /// The engine's own, after its name.
  [[nodiscard]] std::string handle(const std::string& pool) const override {
    const EngineKind kind = kind_of(pool);
    return formatted("{} {}", name_of(kind), engines_.at(kind)->handle(pool));
  }

  void observe(Observer observer) override {
    for (const auto& [kind, engine] : engines_) {
      Observer own = observer;
      if (observer.on_nodes) {
        own.on_nodes = [this, from = kind, tell = observer.on_nodes](std::vector<Node> nodes) {
          const std::scoped_lock lock(mutex_);
          nodes_[from] = std::move(nodes);
          tell(all_nodes());
        };
      }
      engine->observe(std::move(own));
    }
  }

  void send_samples_to(SampleSink sink) override {
    for (const auto& [kind, engine] : engines_) engine->send_samples_to(sink);
  }

  void configure(const Config& config) override {
    note_pools(config);
    for (const auto& [kind, engine] : engines_) {
      Config own = config;
      std::erase_if(own.pools, [to = kind](const PoolConfig& pool) { return pool.engine != to; });
      engine->configure(own);
    }
  }

  void recover(std::vector<KnownPod> pods) override {
    std::map<EngineKind, std::vector<KnownPod>> sorted;
    for (KnownPod& pod : pods) {
      const EngineKind kind = take_in(pod);
      sorted[kind].push_back(std::move(pod));
    }
    for (const auto& [kind, engine] : engines_) engine->recover(std::move(sorted[kind]));
  }

  void follow(const KnownPod& job) override {
    KnownPod own = job;
    const EngineKind kind = take_in(own);
    engines_.at(kind)->follow(own);
  }

  void start(PodRequest request) override {
    Engine& engine = *engines_.at(remember(request.key, kind_of(request.pods.at(0).pool)));
    engine.start(std::move(request));
  }

  void proceed(const std::string& key) override { holder_of(key).proceed(key); }
  void withdraw(const std::string& key) override { holder_of(key).withdraw(key); }
  void stop(const std::string& key) override { holder_of(key).stop(key); }

  void signal(const std::string& key, int number, SignalTarget to) override {
    holder_of(key).signal(key, number, to);
  }

  void remove(const std::string& key) override {
    holder_of(key).remove(key);
    const std::scoped_lock lock(mutex_);
    holders_.erase(key);
  }

  Result<Fd> exec(const std::string& key, std::size_t rank) override {
    return holder_of(key).exec(key, rank);
  }

  Result<Verdict> vet(const PodRequest& request) override {
    return engine_for(request.pods.at(0).pool).vet(request);
  }

  void block_accounts(const std::set<std::string>& accounts) override {
    for (const auto& [kind, engine] : engines_) engine->block_accounts(accounts);
  }

  [[nodiscard]] std::vector<std::string> problems() const override {
    std::vector<std::string> all;
    for (const auto& [kind, engine] : engines_) {
      std::ranges::move(engine->problems(), std::back_inserter(all));
    }
    return all;
  }

  Result<std::unique_ptr<RemoteFiles>> files(const RemoteWorkload& workload,
                                             const std::string& running) override {
    return engines_.at(EngineKind::kubernetes)->files(workload, running);
  }

  Result<std::vector<Value>> objects(const RemoteWorkload& workload) override {
    return engines_.at(EngineKind::kubernetes)->objects(workload);
  }

  Result<> clear(const RemoteWorkload& workload) override {
    return engines_.at(EngineKind::kubernetes)->clear(workload);
  }

 private:
  void note_pools(const Config& config) {
    const std::scoped_lock lock(mutex_);
    order_.clear();
    for (const PoolConfig& pool : config.pools) {
      order_.push_back(pool.name);
      kinds_[pool.name] = pool.engine;
    }
  }

  /// In the order of their pools, which is the order of preference.
  [[nodiscard]] std::vector<Node> all_nodes() const {
    std::vector<Node> all;
    for (const std::string& pool : order_) {
      const auto own = nodes_.find(kinds_.at(pool));
      if (own == nodes_.end()) continue;
      std::ranges::copy_if(own->second, std::back_inserter(all),
                           [&](const Node& node) { return node.pool == pool; });
    }
    return all;
  }

  [[nodiscard]] EngineKind kind_of(const std::string& pool) const {
    const std::scoped_lock lock(mutex_);
    const auto found = kinds_.find(pool);
    return found == kinds_.end() ? EngineKind::local : found->second;
  }

  [[nodiscard]] Engine& engine_for(const std::string& pool) const {
    return *engines_.at(kind_of(pool));
  }

  /// Notes whose it is, and leaves it the handle that this engine gave.
  EngineKind take_in(KnownPod& pod) {
    EngineKind found = kind_of(pod.pods.at(0).pool);
    for (const auto& [kind, engine] : engines_) {
      const std::string prefix = formatted("{} ", name_of(kind));
      if (!pod.handle.starts_with(prefix)) continue;
      pod.handle.erase(0, prefix.size());
      found = kind;
      break;
    }
    return remember(pod.key, found);
  }

  /// An attempt stays with the first engine that had it.
  EngineKind remember(const std::string& key, EngineKind kind) {
    const std::scoped_lock lock(mutex_);
    return holders_.try_emplace(key, kind).first->second;
  }

  Engine& holder_of(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = holders_.find(key);
    return *engines_.at(found == holders_.end() ? EngineKind::local : found->second);
  }

  mutable std::mutex mutex_;
  std::vector<std::string> order_;
  std::map<std::string, EngineKind> kinds_;  ///< Of every pool that has been configured.
  std::map<EngineKind, std::vector<Node>> nodes_;
  std::unordered_map<std::string, EngineKind> holders_;
  const EngineSet engines_;
};

}  // namespace

std::unique_ptr<Engine> make_router(EngineSet engines, const Config& config) {
  return std::make_unique<Router>(std::move(engines), config);
}

}  // namespace drover::engines
