#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>

#include "protocol/messages.h"

namespace drover::runner {

/// Says that somebody is using the pod, so that it is not idle. Any process that sees the private
/// directory may call it, as often as it likes.
void note_activity(const protocol::Launch& launch);

/// Tells when a pod has gone without visitors and without computing for its idle time.
class IdleWatch {
 public:
  using Clock = std::chrono::steady_clock;

  /// The launch must have an idle time, and outlive it.
  explicit IdleWatch(const protocol::Launch& launch);

  [[nodiscard]] Clock::time_point next_look() const { return looked_at_ + interval_; }
  void look();

  /// When the pod is to be stopped, once that is near.
  [[nodiscard]] std::optional<TimePoint> warning() const { return warning_; }
  [[nodiscard]] bool is_over() const { return warning_ && looked_at_ >= stop_at_; }

 private:
  bool was_visited();
  bool has_computed(Duration span);

  const protocol::Launch& launch_;
  Duration interval_;
  Clock::time_point looked_at_ = Clock::now();
  Clock::time_point active_at_ = looked_at_;
  Clock::time_point stop_at_;
  std::optional<TimePoint> warning_;
  std::optional<TimePoint> visited_at_;
  std::map<pid_t, Duration> cpu_times_;
};

}  // namespace drover::runner
