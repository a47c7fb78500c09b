#pragma once

#include <atomic>

#include "control/journal.h"
#include "store/store.h"

namespace drover::control {

/// Takes a committed journal's actions. For one thread, but for `set_log_cap`.
class Actor {
 public:
  struct Hooks {
    std::function<void(ClearFiles)> clear_files;
    std::function<void(engines::Observation)> on_pod;  ///< For a pod that cannot be handed over.
  };

  Actor(store::Store& store, engines::Engine& engine, Hooks hooks)
      : store_(store), engine_(engine), hooks_(std::move(hooks)) {}

  void set_log_cap(Bytes cap) { log_cap_ = cap; }
  void take(const Action& action);

 private:
  void start(const StartPod& action);

  store::Store& store_;
  engines::Engine& engine_;
  Hooks hooks_;
  std::atomic<Bytes> log_cap_{SizeLimits{}.log_size};

  /// The spec last used, since an array's runs start one after another.
  std::pair<std::int64_t, int> spec_revision_;
  std::shared_ptr<const WorkloadSpec> spec_;
};

}  // namespace drover::control
