#pragma once

#include <future>

#include "engines/kubernetes/cluster_link.h"
#include "engines/pod_samples.h"
#include "os/spawner.h"

namespace drover::engines::kubernetes {

/// The clusters that pools name, and which of them has each attempt. It lives on the thread of its
/// event loop.
class Clusters {
 public:
  Clusters(os::EventLoop& loop, Home home, std::string_view runner_program,
           const os::Spawner& spawner);
  ~Clusters();

  /// For label::server. From any thread.
  [[nodiscard]] std::string server_name() const;

  void observe(Observer observer, SampleSink sink) {
    observer_ = std::move(observer);
    sample_sink_ = std::move(sink);
  }

  /// Keeps the promise when every cluster's nodes have been told, or cannot be.
  void configure(const Config& config, std::shared_ptr<std::promise<void>> looked);
  void recover(std::vector<KnownPod> pods);
  void start(PodRequest request);

  /// Has the attempt look again afterwards.
  void command(const std::string& key, const std::function<void(Attempt&)>& act);
  void stop(const std::string& key);
  void remove(const std::string& key);

  [[nodiscard]] std::vector<std::string> problems() const;

  /// What a call on another thread needs.
  struct Way {
    std::shared_ptr<Access> access;
    PoolConfig pool;
    std::string outage;
    std::optional<PodName> pod;
    std::map<std::string, std::string> mirrors;  ///< Of registries.
  };
  [[nodiscard]] Result<Way> way_to_pool(const std::string& name) const;
  [[nodiscard]] std::optional<Way> way_to_pod(const std::string& key, std::size_t rank) const;
  void note_use(const std::string& pool, const std::string& name_space);

 private:
  /// An attempt whose cluster is not known, since no configuration has named its pool.
  struct Homeless {
    KnownPod known;
    std::optional<PodRequest> request;
  };

  ClusterLink& link_to(const kube::Source& source);
  [[nodiscard]] const PoolConfig* pool_named(const std::string& name) const;
  [[nodiscard]] ClusterLink* holder_of(const std::string& key) const;
  [[nodiscard]] bool is_stray(const std::string& name) const;
  void house();
  void tell(Observation seen) const;
  void tell_nodes_soon();
  void tick();

  os::EventLoop& loop_;
  const Home home_;
  const std::string_view runner_program_;
  const os::Spawner& spawner_;
  const Notebook notebook_{home_};
  os::Leash leash_;

  mutable std::mutex mutex_;  ///< For the name.
  std::string server_name_;
  bool is_name_kept_ = false;
  std::shared_ptr<const RunnerParcel> runner_;

  Observer observer_;
  SampleSink sample_sink_;
  std::optional<Config> config_;
  std::map<std::string, Homeless> homeless_;  ///< By key.
  bool has_recovered_ = false;
  bool is_sweep_due_ = false;
  bool is_ticking_ = false;
  bool are_nodes_due_ = false;
  std::optional<std::vector<Node>> nodes_;  ///< As last told.
  std::vector<std::shared_ptr<std::promise<void>>> onlookers_;
  std::map<kube::Source, std::unique_ptr<ClusterLink>> links_;
};

}  // namespace drover::engines::kubernetes
