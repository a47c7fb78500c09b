#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "store/changes.h"

namespace drover::control {

/// Wakes the threads that wait for a workload or run to change. Thread-safe.
class Watchers {
 public:
  /// Make one before reading the store, so that no change can fall between the read and the wait.
  class Watch {
   public:
    Watch(Watchers& watchers, Target target);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    /// Whether an event has been committed since the last call, waiting up to `patience` for one.
    bool wait(Duration patience);

   private:
    friend class Watchers;
    Watchers& watchers_;
    std::optional<std::int64_t> position_;
    std::multimap<std::int64_t, Watch*>::iterator entry_;
    std::condition_variable changed_;
    bool has_changed_ = false;
  };

  void notify(const std::vector<store::EventRow>& events);

 private:
  std::mutex mutex_;
  std::multimap<std::int64_t, Watch*> watches_;
};

}  // namespace drover::control
