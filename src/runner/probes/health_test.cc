#include "runner/probes/health.h"

#include "base/testing.h"

namespace drover::runner::probes {
namespace {

constexpr Clock::time_point start;

protocol::Probe probe(int failures, Duration delay = 0s) {
  return {.delay = delay, .period = 10s, .failures = failures};
}

TEST(Health, TheOthersWaitForTheStartupProbeWhichThenRests) {
  Health health({probe(3, 5s), std::nullopt, probe(3)}, start);
  EXPECT_EQ(health.due(Kind::startup), start + 5s);
  health.note(Kind::startup, start + 5s, "no");
  EXPECT_EQ(health.due(Kind::startup), start + 15s);
  EXPECT_FALSE(health.due(Kind::liveness));
  EXPECT_EQ(health.unready(), "startup probe has not passed yet");

  health.note(Kind::startup, start + 15s, "");
  EXPECT_FALSE(health.due(Kind::startup));
  EXPECT_FALSE(health.due(Kind::readiness));
  EXPECT_EQ(health.due(Kind::liveness), start);
  EXPECT_EQ(health.unready(), "");
}

TEST(Health, OnlyFailuresInARowCount) {
  Health health({.liveness = probe(2)}, start);
  for (const char* fault : {"a", "", "b"}) health.note(Kind::liveness, start, fault);
  EXPECT_EQ(health.unhealthy(), "");
  health.note(Kind::liveness, start, "c");
  EXPECT_EQ(health.unhealthy(), "liveness probe failed 2 times in a row: c");
  EXPECT_FALSE(health.due(Kind::liveness));
}

TEST(Health, ReadinessComesAndGoesAndStopsNothing) {
  Health health({.readiness = probe(1)}, start);
  EXPECT_EQ(health.unready(), "readiness probe has not passed yet");
  health.note(Kind::readiness, start, "");
  EXPECT_EQ(health.unready(), "");
  for (const char* fault : {"a", "b"}) health.note(Kind::readiness, start, fault);
  EXPECT_EQ(health.unready(), "readiness probe failed: a");
  EXPECT_EQ(health.unhealthy(), "");
  health.note(Kind::readiness, start, "");
  EXPECT_EQ(health.unready(), "");
}

}  // namespace
}  // namespace drover::runner::probes
