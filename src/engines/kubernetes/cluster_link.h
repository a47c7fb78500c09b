#pragma once

#include "engines/kubernetes/attempt.h"
#include "engines/kubernetes/sweeper.h"
#include "kube/watch.h"
#include "os/event_loop.h"

namespace drover::engines::kubernetes {

/// One cluster: its watches, and the attempts in it. It lives on the thread of its event loop.
class ClusterLink {
 public:
  struct Listeners {
    std::function<void(Observation)> on_pod;
    std::function<void()> on_change;  ///< Of its nodes, or of whether it has been heard from.

    /// Whether no link has the attempt of that name. Two kubeconfigs may lead to one cluster.
    std::function<bool(const std::string&)> is_stray;
    SampleSink on_samples;
  };

  ClusterLink(os::EventLoop& loop, const Home& home, const kube::Source& source, Cluster cluster,
              Listeners listeners);
  ~ClusterLink();

  void configure(std::vector<PoolConfig> pools, Duration setup_time);

  /// In place of any that has its key.
  Attempt& take_up(KnownPod known, bool is_recovered);
  [[nodiscard]] Attempt* find(const std::string& key) const;
  [[nodiscard]] std::vector<std::string> keys() const;
  void remove(const std::string& key);

  /// For an attempt of which only the notes are left.
  void discard(const AttemptNotes& notes);

  [[nodiscard]] bool has(const std::string& name) const;
  void note_use(const std::string& name_space) { sweeper_.note_use(name_space); }

  /// To be called a few times a second.
  void tick();

  [[nodiscard]] std::vector<Node> nodes() const;
  [[nodiscard]] std::vector<std::string> problems() const;
  [[nodiscard]] const std::shared_ptr<Access>& access() const { return desk_.access; }
  [[nodiscard]] const std::string& outage() const { return desk_.outage; }

  /// Whether its first look has come to an end, for good or ill.
  [[nodiscard]] bool has_looked() const { return has_synced_ || !troubles_.empty(); }

  /// It has no pool, and nothing is left to do.
  [[nodiscard]] bool is_spent() const;

 private:
  using Taker = void (ClusterLink::*)(const Value&, bool);

  void watch(std::string_view api_version, const std::string& resource, std::string labels,
             Taker take);
  void take_node(const Value& node, bool is_removed);
  void take_pod(const Value& pod, bool is_removed);
  void take_job(const Value& job, bool is_removed);
  void take_event(const Value& event, bool is_removed);
  [[nodiscard]] bool is_own(const SeenObject& object) const;
  void note_change(const std::string& attempt);
  void note_synced(const std::string& resource);
  void note_trouble(const std::string& resource, const Error& error);
  void sweep();

  std::function<void()> on_change_;
  std::function<bool(const std::string&)> is_stray_;
  std::shared_ptr<const bool> life_ = std::make_shared<const bool>();
  Desk desk_;
  Sweeper sweeper_{desk_};
  std::map<std::string, std::shared_ptr<Attempt>> attempts_;  ///< By name.
  std::vector<std::shared_ptr<Attempt>> leaving_;             ///< Until their errands are over.

  std::set<std::string> stale_{"nodes", "pods", "jobs"};
  std::map<std::string, std::string> troubles_;  ///< By resource.
  Clock::time_point stale_since_ = Clock::now();
  bool has_synced_ = false;
  std::vector<std::unique_ptr<kube::Watch>> watches_;
};

}  // namespace drover::engines::kubernetes
