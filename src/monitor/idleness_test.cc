#include "monitor/idleness.h"

#include <array>
#include <cmath>

#include "monitor/idle_victims.h"
#include "monitor/readings.h"
#include "scheduler/scenario.h"

namespace drover::monitor {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Loads = std::vector<std::optional<double>>;

/// A gang of two pods with two GPUs each, which are sampled and judged every 10 s.
class Idleness : public testing::Test {
 protected:
  /// Gives the first verdict that is not to wait, and says in `took` how long that was in coming.
  /// A pod with no loads sends nothing.
  Verdict run_for(Duration length, const Loads& first = {0, 0}, const Loads& second = {0, 0}) {
    for (took = 10s; took <= length; took += 10s) {
      time += 10s;
      sample(clocks[0], first);
      sample(clocks[1], second);
      const std::vector<GpuPod> pods{{2, clocks.data()}, {2, &clocks[1]}};
      const Evidence evidence = evidence_of(pods, running_since, time);
      const Verdict verdict = judge(rule, evidence, warning, time);
      if (verdict == Verdict::warn) warning = {rule, evidence.idle_since.value_or(time), time};
      if (verdict == Verdict::take_back) warning.reset();
      if (verdict != Verdict::wait) return verdict;
    }
    return Verdict::wait;
  }

  void sample(IdleClock& clock, const Loads& loads) const {
    protocol::Sample made{.at = time, .span = 10s};
    for (const auto& load : loads) {
      made.gpus.push_back({.index = static_cast<int>(made.gpus.size()), .utilization = load});
    }
    if (!loads.empty()) clock.add(made);
  }

  void expect(Verdict verdict, Duration after) {
    EXPECT_EQ(run_for(24h), verdict);
    EXPECT_EQ(took, after);
  }

  IdleGpuRule rule{.after = 1h};
  TimePoint time = must(parse_time("2030-01-01"));
  TimePoint running_since = time;
  std::array<IdleClock, 2> clocks;
  std::optional<Warning> warning;
  Duration took{};
};

TEST_F(Idleness, WarnsAndThenEnds) {
  expect(Verdict::warn, 55min);
  expect(Verdict::end, 5min);
}

TEST_F(Idleness, AShortRuleWarnsHalfWay) {
  rule.after = 2min;
  expect(Verdict::warn, 1min);
  expect(Verdict::end, 1min);
}

TEST_F(Idleness, TheLeastActivityOfOneGpuStartsItAfresh) {
  expect(Verdict::warn, 55min);
  EXPECT_EQ(run_for(10s, {0, 0}, {0, 0.01}), Verdict::take_back);
  expect(Verdict::warn, 55min);
}

TEST_F(Idleness, WhatIsNotMeasuredIsNotIdle) {
  for (const Loads& second : {Loads{}, Loads{0}, Loads{0, std::nullopt}, Loads{0, 0, 5}}) {
    EXPECT_EQ(run_for(2h, {0, 0}, second), Verdict::wait);
  }
  expect(Verdict::warn, 55min);
  EXPECT_EQ(run_for(2h, {0, 0}, {}), Verdict::wait);
  expect(Verdict::warn, 55min);
}

TEST_F(Idleness, OneLostSampleStartsItAfresh) {
  expect(Verdict::warn, 55min);
  EXPECT_EQ(run_for(10s, {}), Verdict::wait);
  expect(Verdict::warn, 55min);
}

TEST_F(Idleness, NothingIsDueOnceSamplesStop) {
  expect(Verdict::warn, 55min);
  expect(Verdict::end, 5min);
  time += 1min;
  EXPECT_EQ(run_for(1h, {}), Verdict::wait);
}

TEST_F(Idleness, SetUpDoesNotCount) {
  running_since += 30min;
  expect(Verdict::warn, 85min);
}

TEST_F(Idleness, ANewServerOrRuleGivesAWholeWarningHoweverLongItHasBeen) {
  rule.after = 24h;
  EXPECT_EQ(run_for(5h), Verdict::wait);
  rule.after = 1h;
  expect(Verdict::warn, 10s);
  EXPECT_EQ(run_for(4min), Verdict::wait);
  warning.reset();
  expect(Verdict::warn, 10s);
  rule.warn_before = 20min;
  expect(Verdict::warn, 10s);
  expect(Verdict::end, 20min);
}

TEST_F(Idleness, CountsEachGpuByItself) {
  const auto count = [&] { return clocks[0].count(5min, running_since, time); };
  EXPECT_EQ(count(), std::nullopt);
  run_for(290s, {0, 50});
  EXPECT_EQ(count(), 0);
  run_for(10s, {0, 0});
  EXPECT_EQ(count(), 1);
  run_for(1min, {});
  EXPECT_EQ(count(), std::nullopt);
  run_for(10s, {std::nullopt, std::nullopt});
  EXPECT_EQ(count(), std::nullopt);
}

TEST(Readings, AForgedSampleIsBounded) {
  const TimePoint time = must(parse_time("2030-01-01"));
  protocol::Sample sample{
      .at = TimePoint::max(), .span = 5s, .cpus = NAN, .received = 1e300, .sent = 7.4};
  sample.gpus.resize(5000, {.index = 3, .utilization = 12.34567});
  ASSERT_TRUE(tame(sample, time));
  EXPECT_EQ(sample.at, time);
  std::vector<std::string> shown;
  shown.reserve(2);
  for (const auto& reading : readings_of(sample)) {
    shown.push_back(formatted("{} {} {}", reading.name, reading.label, reading.value));
  }
  EXPECT_THAT(shown, ElementsAre("sent  7", "gpu.utilization 3 12.346"));

  sample.span = -1s;
  EXPECT_FALSE(tame(sample, time));
}

scheduler::Ids victims(const scheduler::Scenario& site, const scheduler::Ids& idle) {
  std::vector<scheduler::Ticket> tickets;
  tickets.reserve(idle.size());
  for (const std::int64_t id : idle) tickets.push_back(site.start_of(id).ticket);
  scheduler::Ids ids;
  ids.reserve(idle.size());
  for (const scheduler::Ticket ticket : victims_among(site.scheduler, tickets)) {
    ids.push_back(site.scheduler.world().holders()[ticket].job);
  }
  return ids;
}

TEST(IdleVictims, AreOnlyThoseThatWaitingWorkNeeds) {
  scheduler::Scenario site({scheduler::node(6)});
  site.submit(scheduler::batch(1), 6);
  EXPECT_THAT(victims(site, {1, 2, 3}), IsEmpty());

  site.submit(scheduler::batch(2));
  EXPECT_THAT(victims(site, {4}), IsEmpty());
  EXPECT_THAT(victims(site, {5, 1, 4, 2, 3}), ElementsAre(5, 1));

  site.scheduler.mark_leaving(site.start_of(5).ticket);
  EXPECT_THAT(victims(site, {1, 4, 2}), ElementsAre(1));
  site.scheduler.mark_leaving(site.start_of(1).ticket);
  EXPECT_THAT(victims(site, {4, 2}), IsEmpty());
}

TEST(IdleVictims, AreNotTakenForWorkThatWaitsForSomethingElse) {
  scheduler::Scenario site({scheduler::node(1, 2)},
                           "projects: [{name: default}, {name: b, limit: {gpus: 0}}]");
  site.submit(scheduler::batch(1));
  site.submit(scheduler::batch(1).of("b"));
  site.submit(scheduler::batch(0, 2));
  EXPECT_THAT(victims(site, {1}), IsEmpty());
}

}  // namespace
}  // namespace drover::monitor
