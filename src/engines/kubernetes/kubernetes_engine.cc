#include "engines/kubernetes/kubernetes_engine.h"

#include "engines/kubernetes/clusters.h"
#include "protocol/registries.h"

namespace drover::engines::kubernetes {
namespace {

/// How long a start or a reload of the server waits for a first look at the clusters.
constexpr Duration first_look_time = 5s;

/// Passes each call to the thread of the Clusters. What waits for a cluster stays with its caller.
class KubernetesEngine final : public Engine {
 public:
  KubernetesEngine(const Home& home, std::string_view runner_program, const os::Spawner& spawner)
      : clusters_(loop_, home, runner_program, spawner) {}

  ~KubernetesEngine() override { loop_.stop(); }

  [[nodiscard]] Capabilities capabilities(const std::string& /*pool*/) const override {
    return {.images = true,
            .gpu_fractions = false,
            .host_processes = false,
            .kubernetes_options = true};
  }

  [[nodiscard]] std::string handle(const std::string& /*pool*/) const override {
    return "1 " + clusters_.server_name();
  }

  void observe(Observer observer) override {
    loop_.call([&] { clusters_.observe(std::move(observer), sample_sink()); });
  }

  void configure(const Config& config) override {
    const auto looked = std::make_shared<std::promise<void>>();
    const std::future<void> done = looked->get_future();
    loop_.post([this, config, looked] { clusters_.configure(config, looked); });
    done.wait_for(first_look_time);
  }

  void recover(std::vector<KnownPod> pods) override {
    loop_.post([this, pods = std::move(pods)] { clusters_.recover(pods); });
  }

  void start(PodRequest request) override {
    loop_.post([this, request = std::move(request)] { clusters_.start(request); });
  }

  void proceed(const std::string& key) override {
    loop_.post([this, key] { clusters_.command(key, &Attempt::proceed); });
  }

  void withdraw(const std::string& key) override {
    loop_.post([this, key] { clusters_.command(key, &Attempt::withdraw); });
  }

  void stop(const std::string& key) override {
    loop_.post([this, key] { clusters_.stop(key); });
  }

  void signal(const std::string& key, int number, SignalTarget to) override {
    loop_.post([this, key, number, to] {
      clusters_.command(key, [&](Attempt& attempt) { attempt.signal(number, to); });
    });
  }

  void remove(const std::string& key) override {
    loop_.post([this, key] { clusters_.remove(key); });
  }

  Result<Fd> exec(const std::string& key, std::size_t rank) override {
    const std::optional<Clusters::Way> way = way_to_pod(key, rank);
    if (!way || !way->pod) {
      return fail(ErrorCode::Conflict, "Kubernetes has not shown that pod as running",
                  "try again shortly; `drover status` says whether Kubernetes answers");
    }
    return open_exec(way->access->cluster.client, *way->pod);
  }

  Result<Verdict> vet(const PodRequest& request) override {
    const std::string& pool = request.pods.at(0).pool;
    const Clusters::Way way = TRY(way_to_pool(pool));
    const std::shared_lock lock(way.access->runners);
    return kubernetes::vet(way.access->cluster, request, way.pool);
  }

  [[nodiscard]] std::vector<std::string> problems() const override {
    std::vector<std::string> all;
    loop_.call([&] { all = clusters_.problems(); });
    return all;
  }

  Result<std::unique_ptr<RemoteFiles>> files(const RemoteWorkload& workload,
                                             const std::string& running) override {
    const Clusters::Way way = TRY(way_to_pool(workload.place.pool));
    const std::optional<Clusters::Way> inward = way_to_pod(running, 0);
    const std::shared_lock lock(way.access->runners);
    note_use(workload);
    PoolConfig pool = way.pool;
    pool.helper_image =
        TRY(protocol::name_to_pull({.mirrors = way.mirrors}, pool.helper_image)).text();
    return files_of(way.access->cluster, workload, pool, inward ? inward->pod : std::nullopt);
  }

  Result<std::vector<Value>> objects(const RemoteWorkload& workload) override {
    const Clusters::Way way = TRY(way_to_pool(workload.place.pool));
    return live_objects(way.access->cluster, workload);
  }

  Result<> clear(const RemoteWorkload& workload) override {
    const Clusters::Way way = TRY(way_to_pool(workload.place.pool));
    TRY(clear_workload(way.access->cluster, workload));
    note_use(workload);
    return {};
  }

 private:
  /// Unavailable at once while its cluster does not answer.
  Result<Clusters::Way> way_to_pool(const std::string& pool) {
    Result<Clusters::Way> way;
    loop_.call([&] { way = clusters_.way_to_pool(pool); });
    if (way && !way->outage.empty()) return fail(ErrorCode::Unavailable, way->outage);
    return way;
  }

  std::optional<Clusters::Way> way_to_pod(const std::string& key, std::size_t rank) {
    std::optional<Clusters::Way> way;
    if (!key.empty()) loop_.call([&] { way = clusters_.way_to_pod(key, rank); });
    return way;
  }

  void note_use(const RemoteWorkload& workload) {
    loop_.post(
        [this, place = workload.place] { clusters_.note_use(place.pool, place.namespace_); });
  }

  mutable os::EventLoop loop_;
  Clusters clusters_;
};

}  // namespace

std::unique_ptr<Engine> make_kubernetes_engine(const Home& home, std::string_view runner_program,
                                               const os::Spawner& spawner) {
  return std::make_unique<KubernetesEngine>(home, runner_program, spawner);
}

}  // namespace drover::engines::kubernetes
