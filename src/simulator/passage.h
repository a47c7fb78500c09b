#pragma once

#include "scheduler/job.h"
#include "simulator/report.h"

namespace drover::simulator {

/// A job, and what became of it.
struct Passage {
  std::string name;    ///< Its id in the trace.
  scheduler::Job job;  ///< All that the scheduler is told.
  Milli amount;        ///< Of the counted resource, for all its pods.
  Duration work{};     ///< Its run time, cut at its time limit.
  bool is_cut = false;

  Fate fate = Fate::never_started;
  std::optional<TimePoint> started;  ///< For the first time.
  std::optional<TimePoint> ended;
  Duration waited{};  ///< Also after preemptions.
  Duration ran{};     ///< In all attempts.
  Duration lost{};
  std::int64_t preemptions = 0;
};

inline double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

/// In seconds of one GPU or CPU.
inline double use_of(Milli amount, Duration duration) {
  return static_cast<double>(amount.count) / 1000 * in_seconds(duration);
}

}  // namespace drover::simulator
