#pragma once

#include <map>
#include <set>
#include <thread>

#include "serving/steward.h"

namespace drover::serving {

/// The inference workloads that are live, kept up to date by one thread, which sleeps while there
/// is none. Thread-safe.
class Fleet {
 public:
  Fleet();
  ~Fleet();

  /// May come before `start`, and after `stop`. It does not wait.
  void note_change(std::int64_t workload);

  Result<> start(const Parts& parts);

  /// Denies the requests that wait, and makes no more use of the parts.
  void stop();

  /// It knows all that was committed before the call. Null if the workload has ended.
  Result<std::shared_ptr<Balancer>> find(std::int64_t workload);

  std::vector<Figures> figures();

 private:
  class Bell;

  void run();
  Moment attend(Orders& orders);
  Result<> refresh(std::int64_t workload);

  const std::shared_ptr<Bell> bell_;
  std::unique_ptr<const Parts> parts_;

  std::mutex mutex_;  ///< Held while the store is read, so that no older view comes later.
  bool is_stopping_ = false;
  std::map<std::int64_t, Steward> stewards_;
  std::set<std::int64_t> unread_;  ///< The store failed to give these.
  Moment next_tick_;
  Moment reported_at_;

  std::thread thread_;
};

}  // namespace drover::serving
