#pragma once

#include <shared_mutex>

#include "engines/kubernetes/log_collector.h"
#include "engines/kubernetes/mirror.h"
#include "engines/kubernetes/notes.h"
#include "engines/kubernetes/provision.h"
#include "engines/kubernetes/survey.h"
#include "engines/kubernetes/turns.h"
#include "engines/kubernetes/workers.h"

namespace drover::engines::kubernetes {

using Clock = std::chrono::steady_clock;

/// What any thread may use of a cluster.
struct Access {
  Cluster cluster;

  /// Shared while something is made that needs the runner, and held alone to remove runners.
  std::shared_mutex runners;
};

/// What the attempts in one cluster share. It belongs to the engine's thread.
struct Desk {
  Home home;
  kube::Source source;
  std::shared_ptr<Access> access;

  /// From any thread. The task is dropped if the desk has gone by then.
  std::function<void(std::function<void()>)> post;
  std::function<void(Observation)> report;
  SampleSink sample_sink;

  /// Each stream of news holds a copy. One that is only for samples needs room among them.
  std::shared_ptr<const bool> streams = std::make_shared<const bool>();
  std::int64_t most_streams = 0;

  std::vector<PoolConfig> pools;
  Duration setup_time{};
  std::optional<Clock::time_point> in_touch_since;  ///< None while the mirror may be stale.
  std::string outage;                               ///< Set once that has lasted a while.

  Notebook notebook{home};
  Mirror mirror;
  Survey survey{access->cluster.maker.server};
  std::map<std::string, Turns> turns;  ///< By pool.
  LogCollector logs{access->cluster.client};
  Workers workers;

  [[nodiscard]] const std::shared_ptr<kube::Client>& client() const {
    return access->cluster.client;
  }
};

}  // namespace drover::engines::kubernetes
