#pragma once

#include "model/opening_hours.h"
#include "scheduler/amount.h"

namespace drover::scheduler {

struct Queue {
  std::string name;
  std::optional<std::int64_t> runs_per_user;
  std::optional<Milli> gpus_per_user;
  OpeningHours hours;
  bool requeues = false;  ///< Its preemptible work, when it closes.

  // As of the last `follow`:
  bool is_open = true;
  TimePoint changes_at = never;

  /// By when a run must have ended.
  [[nodiscard]] TimePoint end_of(TimePoint start, std::optional<Duration> limit,
                                 bool preemptible) const {
    const TimePoint end = limit ? start + *limit : never;
    return requeues && preemptible && is_open ? std::min(end, changes_at) : end;
  }
};

/// The queues, and which are open.
class Queues {
 public:
  /// Queues keep their numbers. One that is not configured has no limits.
  void configure(const std::vector<QueueConfig>& configured, TimePoint now);
  std::size_t find(const std::string& name);
  const Queue& operator[](std::size_t queue) const { return queues_[queue]; }

  /// Whether any has opened or closed, or has other hours ahead than were known.
  bool follow(TimePoint now);
  [[nodiscard]] TimePoint next_change() const;

 private:
  std::vector<Queue> queues_;
  TimePoint followed_at_;
};

}  // namespace drover::scheduler
