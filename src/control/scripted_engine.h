#pragma once

// For unit tests only.

#include <algorithm>
#include <deque>
#include <map>

#include "engines/engine.h"

namespace drover::control {

/// An engine whose pods end when the test says so, and whose reports wait until the test sends
/// them. It outlasts its servers, as runners do. For one thread at a time.
class ScriptedEngine : public engines::Engine {
 public:
  using Observation = engines::Observation;

  struct Pod {
    engines::PodRequest request;
    TimePoint started_at;
    bool is_stopping = false;
    std::optional<Observation> exit;
  };

  /// `arrives` is asked at each start, stop and removal whether the server lived to make the call.
  ScriptedEngine(std::vector<Node> nodes, std::function<bool()> arrives)
      : nodes_(std::move(nodes)), arrives_(std::move(arrives)) {}

  [[nodiscard]] Capabilities capabilities(const std::string& /*pool*/) const override { return {}; }
  [[nodiscard]] std::string handle(const std::string& /*pool*/) const override { return "handle"; }
  void observe(engines::Observer observer) override { observer_ = std::move(observer); }
  void configure(const Config& /*config*/) override { observer_.on_nodes(nodes_); }
  void signal(const std::string& /*key*/, int /*number*/, SignalTarget /*to*/) override {}
  Result<Fd> exec(const std::string& /*key*/, std::size_t /*rank*/) override {
    return fail(ErrorCode::Unsupported, "its pods have no processes");
  }

  void recover(std::vector<engines::KnownPod> known) override {
    ++recoveries;
    reports.clear();
    std::erase_if(pods, [&](const auto& entry) {
      if (std::ranges::count(known, entry.first, &engines::KnownPod::key) > 0) return false;
      if (!entry.second.exit) breaches.push_back(entry.first + " runs, and the server has lost it");
      return true;
    });
    for (const engines::KnownPod& one : known) {
      const auto pod = pods.find(one.key);
      if (pod == pods.end()) {
        reports.push_back({.kind = Observation::Kind::absent, .key = one.key});
      } else {
        pod->second.is_stopping = pod->second.is_stopping || one.stopping;
        report_on(pod->second);
      }
    }
    if (recovers_at_once) send(reports.size());
  }

  void start(engines::PodRequest request) override {
    if (!arrives_()) return;
    const std::string key = request.key;
    if (!ever_started_.insert(key).second) return breaches.push_back(key + " was started twice");
    new_starts.push_back(request);
    report_on(pods[key] = {std::move(request), now()});
  }

  void stop(const std::string& key) override {
    if (arrives_() && pods.contains(key)) pods.at(key).is_stopping = true;
  }

  void remove(const std::string& key) override {
    if (!arrives_() || !pods.contains(key)) return;
    if (!pods.at(key).exit) breaches.push_back(key + " was removed while it ran");
    pods.erase(key);
  }

  void end(Pod& pod, std::optional<int> exit_code, std::optional<Reason> reason) {
    pod.exit = {.kind = Observation::Kind::exited,
                .key = pod.request.key,
                .started_at = pod.started_at,
                .finished_at = now(),
                .exit_code = exit_code,
                .reason = reason};
    report_on(pod);
  }

  void report_on(const Pod& pod) {
    reports.push_back(pod.exit.value_or(Observation{
        .kind = Observation::Kind::started, .key = pod.request.key, .started_at = pod.started_at}));
  }

  /// Sends the oldest reports.
  void send(std::size_t count) {
    for (; count > 0 && !reports.empty(); --count) {
      observer_.on_pod(reports.front());
      reports.pop_front();
    }
  }

  std::vector<Pod*> running() {
    std::vector<Pod*> found;
    for (auto& [key, pod] : pods) {
      if (!pod.exit) found.push_back(&pod);
    }
    return found;
  }

  std::map<std::string, Pod> pods;  ///< By key, until they are removed.
  std::deque<Observation> reports;
  std::vector<engines::PodRequest> new_starts;  ///< For the test to take.
  std::vector<std::string> breaches;            ///< Of the rules of Engine, by a server.
  bool recovers_at_once = false;                ///< Whether `recover` sends its own reports.
  int recoveries = 0;

 private:
  std::vector<Node> nodes_;
  std::function<bool()> arrives_;
  engines::Observer observer_;
  std::set<std::string> ever_started_;
};

}  // namespace drover::control
