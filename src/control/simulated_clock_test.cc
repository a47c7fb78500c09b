// CMakeLists.txt has the linker send this program's readings of both clocks here.

#include "control/simulated_clock.h"

#include <gtest/gtest.h>

#include <atomic>

namespace drover::control {

using SteadyTime = std::chrono::steady_clock::time_point;

TimePoint real_now() asm("__real__ZN6drover3nowEv");
TimePoint wrapped_now() asm("__wrap__ZN6drover3nowEv");
SteadyTime real_steady_now() asm("__real__ZNSt6chrono3_V212steady_clock3nowEv");
SteadyTime wrapped_steady_now() asm("__wrap__ZNSt6chrono3_V212steady_clock3nowEv");

namespace {

/// Since 1970, or zero for the real time.
std::atomic<Duration> simulated_time{Duration::zero()};

}  // namespace

TimePoint wrapped_now() {
  const Duration time = simulated_time;
  return time == Duration::zero() ? real_now() : TimePoint(time);
}

// The kernel counts from its boot, so to it every deadline is decades away.
SteadyTime wrapped_steady_now() {
  const Duration time = simulated_time;
  return time == Duration::zero() ? real_steady_now() : SteadyTime(time);
}

SimulatedClock::SimulatedClock(TimePoint start) {
  simulated_time = start.time_since_epoch();
}

SimulatedClock::~SimulatedClock() {
  simulated_time = Duration::zero();
}

void SimulatedClock::pass(Duration time) {
  simulated_time = simulated_time.load() + time;
}

TEST(SimulatedClock, MovesBothClocksUntilItGoes) {
  const TimePoint start = now() + 1000h;
  {
    SimulatedClock clock(start);
    const SteadyTime steady = std::chrono::steady_clock::now();
    clock.pass(5min);

    EXPECT_EQ(now(), start + 5min);
    EXPECT_EQ(std::chrono::steady_clock::now(), steady + 5min);
  }
  EXPECT_LT(now(), start);
}

}  // namespace drover::control
