#pragma once

#include <chrono>
#include <ctime>

namespace drover::runner::sampling {

/// Holds work whose cost depends on the pod, or on the machine, to a 200th of a CPU.
class Ration {
 public:
  /// Does it, unless the last time was too recent for what that cost. Says whether it did.
  template <class Work>
  bool spend_on(const Work& work) {
    const auto moment = std::chrono::steady_clock::now();
    if (moment < next_) return false;
    const auto before = own_cpu_time();
    work();
    next_ = moment + 200 * (own_cpu_time() - before);
    return true;
  }

 private:
  static std::chrono::nanoseconds own_cpu_time() {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  std::chrono::steady_clock::time_point next_;
};

}  // namespace drover::runner::sampling
