#include "control/scenario.h"

namespace drover::control {
namespace {

using testing::HasSubstr;
using Kind = Scenario::Kind;

std::string on(std::int64_t id, std::string_view outcome, std::string_view index = "") {
  return formatted("{{workload: '{}{}', outcome: {}}}", id, index, outcome);
}

std::string all_of(const std::string& dependencies) {
  return formatted("dependsOn: [{}]\n", dependencies);
}

std::string any_of(const std::string& dependencies) {
  return all_of(dependencies) + "dependsOnAny: true\n";
}

/// A letter for each run: Waits, Runs, or was Stopped.
std::string runs_of(const Scenario& s, std::int64_t id) {
  std::string letters;
  for (std::int64_t position = 0; position < s.get(id).run_count(); ++position) {
    const Phase phase = s.run({id, position}).phase;
    letters += phase == Phase::Pending ? 'W' : has_pod(phase) ? 'R' : 'S';
  }
  return letters;
}

void start(Scenario& s, Target target) {
  s.observe(target, {.kind = Kind::started, .started_at = s.now});
}

TEST(Start, ADelayCountsFromItAcrossARestart) {
  Scenario s(4);
  const auto first = s.submit();
  const auto second = s.submit(all_of(on(first, "start, delay: 5m")));
  s.pass(1h);
  start(s, {first});
  s.pass(4min);
  s.exit({first});
  s.restart_server();
  EXPECT_EQ(runs_of(s, second), "W");
  EXPECT_EQ(s.state().next_wake(), s.now + 1min);

  s.pass(1min);
  EXPECT_EQ(runs_of(s, second), "R");
}

TEST(Start, IsAlsoMetByACancellationButNotByAHold) {
  Scenario s(4);
  const auto held = s.submit("hold: true");
  const auto late = s.submit("begin: 2040-01-01");
  const auto after_held = s.submit(all_of(on(held, "start")));
  const auto after_late = s.submit(all_of(on(late, "start")));
  s.stop({late});

  EXPECT_EQ(runs_of(s, after_held) + runs_of(s, after_late), "WR");
}

TEST(Start, OfAnArrayIsThatOfItsLastRun) {
  Scenario s(4);
  const auto array = s.submit("array: 0-1%1");
  const auto next = s.submit(all_of(on(array, "start")));
  start(s, {array, 0});
  EXPECT_EQ(runs_of(s, next), "W");

  s.exit({array, 0});
  start(s, {array, 1});
  EXPECT_EQ(runs_of(s, next), "R");
}

TEST(OneRun, CountsWhateverTheOthersDo) {
  Scenario s(8);
  const auto array = s.submit("array: 5-7");
  const auto on_five = s.submit(all_of(on(array, "success", "_5")));
  const auto on_six = s.submit(all_of(on(array, "success", "_6")));
  const auto on_seven = s.submit(all_of(on(array, "success", "_7")));
  s.restart_server();
  s.exit({array, 0}, 1);
  s.exit({array, 1});
  EXPECT_EQ(runs_of(s, on_five) + runs_of(s, on_six) + runs_of(s, on_seven), "SRW");

  EXPECT_EQ(runs_of(s, s.submit(all_of(on(array, "failure", "_5")))), "R");
  EXPECT_EQ(runs_of(s, s.submit(all_of(on(array, "failure", "_6")))), "S");
}

TEST(Corresponding, EachRunFollowsTheOneOfItsIndex) {
  Scenario s(16);
  const auto first = s.submit("array: 0-4");
  s.exit({first, 1});
  const auto second = s.submit("array: 1-4\n" + all_of(on(first, "corresponding")));
  EXPECT_EQ(runs_of(s, second), "RWWW");

  s.exit({first, 4});
  s.restart_server();
  s.exit({first, 2}, 1);
  EXPECT_EQ(runs_of(s, second), "RSWR");
  EXPECT_EQ(s.run({second, 1}).reason, Reason::DependencyNeverSatisfied);
  EXPECT_EQ(s.state().explain({second}).at(second).reason, Reason::Dependency);

  s.exit({first, 3});
  s.exit({first, 0});
  EXPECT_EQ(runs_of(s, second), "RSRR");
}

TEST(Corresponding, ARunThatWasLetGoStillStartsAfterARestartAndTheOthersFailure) {
  Scenario s(8);
  const auto first = s.submit("array: 0-2");
  const auto second = s.submit("array: 0-2%1\n" + all_of(on(first, "corresponding")));
  s.exit({first, 2});
  s.exit({first, 1});
  s.exit({first, 0}, 1);
  s.restart_server();
  EXPECT_EQ(runs_of(s, second), "SWR");

  s.exit({second, 2});
  EXPECT_EQ(runs_of(s, second), "SRS");
}

TEST(Corresponding, ARunWithNoCounterpartWaitsForTheWhole) {
  Scenario s(8);
  const auto first = s.submit("array: 0-1");
  const auto second = s.submit("array: 1-2\n" + all_of(on(first, "corresponding")));
  s.exit({first, 1});
  EXPECT_EQ(runs_of(s, second), "RW");

  s.exit({first, 0});
  EXPECT_EQ(runs_of(s, second), "RR");
}

TEST(Corresponding, AddsToOtherDependenciesAndOutlastsAHold) {
  Scenario s(8);
  const auto first = s.submit("array: 0-1");
  const auto gate = s.submit();
  const std::string both = on(first, "corresponding") + ", " + on(gate, "success");
  const auto second = s.submit("array: 0-1\n" + all_of(both));
  const auto held = s.submit("array: 0-1\nhold: true\n" + all_of(both));
  s.exit({first, 1});
  EXPECT_EQ(runs_of(s, second), "WW");

  s.exit({gate});
  must(s.resume({held}));
  EXPECT_EQ(runs_of(s, second) + runs_of(s, held), "WRWR");
}

TEST(Corresponding, AResumedRunFollowsItsMendedCounterpart) {
  Scenario s(8);
  const auto first = s.submit("array: 0-1");
  const auto second = s.submit("array: 0-1\n" + all_of(on(first, "corresponding")));
  s.exit({first, 0}, 1);
  must(s.resume({second, 0}));
  EXPECT_EQ(runs_of(s, second), "SW");

  must(s.resume({first, 0}));
  must(s.resume({second, 0}));
  s.exit({first, 0});
  EXPECT_EQ(runs_of(s, second), "RW");
}

TEST(Any, OneIsEnoughAndOnlyTheLossOfAllIsFinal) {
  Scenario s(8);
  const auto a = s.submit();
  const auto b = s.submit();
  const auto lucky = s.submit(any_of(on(a, "success") + ", " + on(b, "failure")));
  const auto unlucky = s.submit(any_of(on(a, "success") + ", " + on(b, "success")));
  s.exit({a}, 1);
  s.restart_server();
  EXPECT_EQ(runs_of(s, lucky) + runs_of(s, unlucky), "WW");

  s.exit({b}, 1);
  EXPECT_EQ(runs_of(s, lucky) + runs_of(s, unlucky), "RS");
}

TEST(Any, TheEndOfAllNamesakesIsOneOfThem) {
  Scenario s(8);
  const auto other = s.submit();
  const std::string fields = "name: x\nsingleton: true\n" + any_of(on(other, "success"));
  const auto first = s.submit(fields);
  const auto second = s.submit("name: x");
  const auto third = s.submit(fields);
  s.exit({first});
  EXPECT_EQ(runs_of(s, third), "W");

  s.exit({second});
  EXPECT_EQ(runs_of(s, third), "R");
}

TEST(Update, ReplacesWhatAPendingWorkloadWaitsFor) {
  Scenario s(8);
  const auto a = s.submit();
  const auto b = s.submit();
  const auto waiting = s.submit(all_of(on(a, "success")));
  must(s.change_dependencies(waiting, all_of(on(b, "success"))));
  s.exit({a}, 1);
  EXPECT_EQ(runs_of(s, waiting), "W");

  must(s.change_dependencies(waiting, ""));
  EXPECT_EQ(runs_of(s, waiting), "R");
  EXPECT_THAT(error_of(s.change_dependencies(waiting, all_of(on(b, "any")))),
              HasSubstr("no run left to start"));
}

TEST(Update, RefusesACycle) {
  Scenario s;
  const auto a = s.submit("begin: 2040-01-01");
  const auto b = s.submit(all_of(on(a, "success")));
  const auto c = s.submit(all_of(on(b, "any")));

  EXPECT_THAT(error_of(s.change_dependencies(a, all_of(on(c, "any")))), HasSubstr("itself waits"));
  EXPECT_THAT(error_of(s.change_dependencies(a, all_of(on(a, "any")))), HasSubstr("for itself"));
}

TEST(Requeue, OutlastsOnlyTheFailureOfANodeAndOnlySoOften) {
  Scenario s(2);
  const auto failing = s.submit("batch: {requeue: true}");
  s.exit({failing}, 1);
  EXPECT_EQ(s.get(failing).phase, Phase::Failed);

  const auto id = s.submit("batch: {requeue: true}");
  for (int attempt = 1; attempt <= 6; ++attempt) {
    ASSERT_EQ(s.get(id).phase, Phase::Initializing);
    s.exit({id}, 137, Reason::NodeFailure);
    s.restart_server();
    s.pass(1min);
  }
  EXPECT_EQ(s.get(id).reason, Reason::NodeFailure);
}

}  // namespace
}  // namespace drover::control
