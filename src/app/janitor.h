#pragma once

#include <atomic>

#include "control/control.h"
#include "files/work_dirs.h"
#include "os/event_loop.h"
#include "telemetry/series_store.h"

namespace drover::app {

/// Removes files and rows: those of deleted workloads at once, and the rest as retention says.
/// It has a thread of its own, since a directory may take long to remove.
class Janitor {
 public:
  /// Clears away what a crash left of submissions under way, so make it before any can begin.
  Janitor(Home home, store::Store& store, const files::WorkDirs& work_dirs, engines::Engine& engine,
          telemetry::SeriesStore& series);
  ~Janitor() { stop(); }

  /// Work that was asked for before this waits for it.
  void start(control::Control& control);

  /// Finishes what it is doing, and takes on no more.
  void stop();

  void clear(control::ClearFiles files);

  /// Applies the retention settings now, as it does by itself from time to time.
  void sweep_soon();

 private:
  void sweep_and_repeat(int round);
  Result<> sweep(const Retention& retention);
  Result<> expire_logs(TimePoint cutoff);
  Result<> delete_finished(TimePoint cutoff);
  Result<> purge(TimePoint cutoff);
  Result<> expire_leftovers();
  Result<> clear_unfinished();
  void keep_removing(const files::WorkPlace& place, Duration pause);
  void clear_cluster(const control::ClearFiles& files, const KubernetesPlace& place, Duration pause,
                     int refusals);
  void clear_home(const control::ClearFiles& files, const std::string& problem);

  Home home_;
  store::Store& store_;
  const files::WorkDirs& work_dirs_;
  engines::Engine& engine_;
  telemetry::SeriesStore& series_;
  std::atomic<bool> is_stopping_ = false;

  // Only for its thread.
  control::Control* control_ = nullptr;
  std::vector<control::ClearFiles> early_;
  int round_ = 0;
  os::EventLoop loop_;

  os::EventLoop cluster_loop_;  ///< So that a cluster which does not answer holds up nothing else.
};

}  // namespace drover::app
