#pragma once

#include "control/control.h"
#include "monitor/idleness.h"
#include "monitor/survey.h"

namespace drover::monitor {

using IdleClocks = std::map<telemetry::Source, IdleClock>;

/// Counts idle GPUs, and warns, stops and preempts as projects' rules say. For one thread.
///
/// Its warnings are only in memory: the next server gives its own, and waits for as long again.
class IdleWarden {
 public:
  explicit IdleWarden(control::Control& control) : control_(control) {}

  void review(const Survey& found, const IdleClocks& clocks, TimePoint time);

 private:
  using Edit = std::function<void(control::State&)>;

  void count(const Survey& found, const IdleClocks& clocks, TimePoint time);
  void preempt(const std::vector<RunName>& due, const Survey& found, TimePoint time);
  std::vector<RunName> awaited_among(const std::vector<RunName>& due, TimePoint time);
  void end(const RunName& run, const std::string& project, TimePoint time);

  /// Commits the edits so far, and says whether it could.
  bool commit();

  control::Control& control_;
  std::map<RunName, Warning> warnings_;
  std::vector<Edit> edits_;

  // Of the last rehearsal that found nothing to preempt for.
  std::int64_t vain_version_ = -1;
  std::vector<RunName> vain_runs_;

  std::map<std::string, TimePoint> made_room_at_;  ///< By pool, for a cluster's own queue.
};

}  // namespace drover::monitor
