#include "scheduler/fair_share.h"
#include "scheduler/scenario.h"

namespace drover::scheduler {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

const std::string halves = "projects: [{name: a, quota: {gpus: 4}}, {name: b, quota: {gpus: 4}}]";

TEST(FairShare, IsTheQuotaAndAWeightedPartOfWhatIsIdle) {
  EXPECT_THAT(fair_shares(40, {{14, 0, 99, 2}, {6, 0, 99, 3}, {0, 0, 99, 1}}),
              ElementsAre(DoubleNear(20.67, 0.01), DoubleNear(16, 0.01), DoubleNear(3.33, 0.01)));
}

TEST(FairShare, WhatOneDoesNotWantGoesToTheOthers) {
  EXPECT_THAT(fair_shares(20, {{5, 0, 15}, {5, 0, 5}}), ElementsAre(15, 5));
}

TEST(FairShare, AHigherRankIsServedFirstAndAWeightOfZeroLast) {
  EXPECT_THAT(
      fair_shares(10, {{0, 0, 9, 0, Priority::high}, {0, 0, 3}, {0, 0, 6, 1, Priority::high}}),
      ElementsAre(1, 3, 6));
}

TEST(FairShare, RecentUseLowersWhatIsLentAndNeverTheQuota) {
  EXPECT_THAT(fair_shares(10, {{2, 0, 99, 1, Priority::medium_low, 0.5}, {2, 0, 99}}),
              ElementsAre(DoubleNear(4, 0.01), DoubleNear(6, 0.01)));
}

TEST(Quota, OfTwoThatAskForEverythingTheEarlierWins) {
  Scenario s({node(10)}, "projects: [{name: a, quota: {gpus: 5}}, {name: b, quota: {gpus: 5}}]");
  s.add(training(10).of("b"));
  s.submit(training(10).of("a"));

  EXPECT_THAT(s.running(), ElementsAre(1));
  EXPECT_THAT(s.evicted, IsEmpty());
}

TEST(Quota, OnlyPreemptibleWorkBorrows) {
  Scenario s({node(8)}, halves);
  const auto over = s.submit(batch(1).of("a"), 5);
  s.submit(training(1).of("a"), 5);

  EXPECT_EQ(s.running("a"), 8);
  EXPECT_EQ(s.why<Capped>(over).name.kind, CapName::Kind::quota);
}

TEST(Quota, NonPreemptibleWorkMustFitItsDepartmentsToo) {
  Scenario s({node(8)}, R"({departments: [{name: d, quota: {gpus: 5}}], projects: [
      {name: a, department: d, quota: {gpus: 4}}, {name: b, department: d, quota: {gpus: 4}}]})");
  s.submit(batch(4).of("a"));

  EXPECT_TRUE(s.why<Capped>(s.submit(batch(2).of("b"))).name.of_department);
}

TEST(Quota, ALimitBindsAllWorkInEachPool) {
  Scenario s({node(8, 8, "m", "x"), node(8, 8, "n", "y")},
             "projects: [{name: a, limit: {gpus: 2}, pools: {y: {limit: {cpus: 1}}}}]");

  EXPECT_EQ(s.why<Capped>(s.submit(training(1).of("a"), 4)).name.kind, CapName::Kind::limit);
  EXPECT_EQ(s.running("a"), 3);
}

TEST(Quota, DemandWithinItIsServedBeforeAnyBeyond) {
  Scenario s({node(8)}, halves);
  s.add(training(1).of("a").at(Priority::very_high), 8);
  s.submit(training(1).of("b"), 3);

  EXPECT_EQ(s.running("b"), 3);
  EXPECT_THAT(s.evicted, IsEmpty());
}

TEST(Lending, GoesByWeightAlsoAfterTheFact) {
  Scenario s({node(8)}, "projects: [{name: a, weight: 1}, {name: b, weight: 3}]");
  s.submit(training(1).of("a"), 8);
  s.pass(10s);
  s.submit(training(1).of("b"), 8);
  s.let_all_leave();

  EXPECT_EQ(s.running("b"), 6);
  EXPECT_THAT(s.evicted, SizeIs(6));
}

TEST(Lending, DepartmentsShareFirstAndThenTheirProjects) {
  Scenario s({node(12)}, R"({departments: [{name: d}, {name: e}], projects: [
      {name: a, department: d}, {name: b, department: d}, {name: c, department: e}]})");
  for (const char* project : {"a", "b", "c"}) s.add(training(1).of(project), 12);
  s.decide();

  EXPECT_THAT((Ids{s.running("a"), s.running("b"), s.running("c")}), ElementsAre(3, 3, 6));
}

TEST(Lending, AProjectThatUsedMuchIsLentLessUntilThatFades) {
  for (const auto& [days, share] : {std::pair{0, 3}, {100, 4}}) {
    Scenario s({node(8)});
    s.submit(training(8).of("a"));
    s.pass(std::chrono::days(5));
    s.finish(1);
    s.pass(std::chrono::days(days));
    s.add(training(1).of("a"), 8);
    s.submit(training(1).of("b"), 8);

    EXPECT_EQ(s.running("a"), share);
  }
}

TEST(Reclaim, TakesBackOnlyWhatWasLent) {
  Scenario s({node(8)}, halves);
  s.submit(training(1).of("a").at(Priority::very_high), 8);
  s.submit(training(2).of("b"), 3);
  s.let_all_leave();

  EXPECT_THAT(s.evicted, SizeIs(4));
  EXPECT_EQ(s.running("b"), 2);
}

TEST(Reclaim, TakesWorkThatIsPartlyOverQuota) {
  Scenario s({node(8)}, halves);
  s.submit(training(6).of("a"));
  s.submit(batch(4).of("b"));

  EXPECT_THAT(s.evicted, ElementsAre(1));
}

TEST(Reclaim, TakesFromAProjectWithNoQuotaButNeverWhatIsNotPreemptible) {
  Scenario s({node(4)}, halves);
  s.submit(batch(2));
  s.submit(training(1), 2);
  s.submit(batch(3).of("a"));
  EXPECT_THAT(s.evicted, IsEmpty());

  s.scheduler.set_demand(s.job(4), 0);
  s.submit(batch(2).of("a"));
  EXPECT_THAT(s.evicted, UnorderedElementsAre(2, 3));
}

TEST(Reclaim, TakesFirstFromThoseAboveTheirFairShare) {
  Scenario s({node(8)}, "projects: [{name: a, quota: {gpus: 2}}, {name: b}, {name: c}]");
  s.submit(training(1).of("b"), 5);
  s.pass(1h);
  s.submit(training(1).of("c"), 3);
  s.submit(batch(2).of("a"));

  EXPECT_THAT(s.evicted, testing::AllOf(SizeIs(2), testing::Each(testing::Le(5))));
}

TEST(Reclaim, KeepsTheRoomWhileTheSecondVictimIsStillExiting) {
  Scenario s({node(8)}, halves);
  s.submit(training(1).of("a"), 8);
  const auto asker = s.submit(batch(2).of("b"));
  s.pass(1s);
  s.leave(s.evicted.at(0));
  s.submit(training(1).of("a").at(Priority::very_low));
  EXPECT_EQ(s.running("a"), 7);
  EXPECT_EQ(s.why<MakingRoom>(asker).runs, 1);

  s.pass(29s);
  s.leave(s.evicted.at(1));
  EXPECT_TRUE(s.runs(asker));
  EXPECT_THAT(s.evicted, SizeIs(2));
}

TEST(Reclaim, KeepsTheRoomThroughAChangeOfTheRules) {
  Scenario s({node(8)}, halves);
  s.submit(training(1).of("a"), 8);
  const auto asker = s.submit(batch(2).of("b"));
  s.configure(halves);

  EXPECT_EQ(s.why<MakingRoom>(asker).runs, 2);
  EXPECT_THAT(s.evicted, SizeIs(2));
}

TEST(Reclaim, IsNotHeldUpByItsUsersWorkThatHasNoQuota) {
  Scenario s({node(8, 8)}, "projects: [{name: b, quota: {gpus: 4}, weight: 0}]");
  s.submit(training(1), 8);
  s.submit(batch(0).of("b"));
  s.submit(batch(1).of("b"));

  EXPECT_THAT(s.evicted, SizeIs(1));
}

TEST(Reclaim, NeverStartsARunOnlyToEvictIt) {
  Scenario s({node(8)}, halves, "pools: [{name: default, minRunTime: 1h}]");
  s.add(training(8).of("a"));
  s.add(batch(5).of("b"));  // Beyond its quota, and first in its project.
  const auto asker = s.submit(batch(2).of("b"));

  EXPECT_THAT(s.starts, ElementsAre(asker));
  EXPECT_THAT(s.evicted, IsEmpty());
}

TEST(Reclaim, TakesWhatIsHeldBeyondALimitThatWasLowered) {
  Scenario s({node(8)});
  s.submit(training(1).of("a"), 8);
  s.configure("projects: [{name: a, rank: high, limit: {gpus: 2}}]");
  s.submit(training(1).of("b"), 8);
  s.let_all_leave();

  EXPECT_EQ(s.running("a"), 2);
}

TEST(Preemption, AnArrayNeverPreemptsItself) {
  Scenario s({node(1)});
  Job array = s.job(s.submit(training(1)));
  array.priority = Priority::high;
  s.scheduler.set_demand(array, 1);

  EXPECT_THAT(s.scheduler.decide().evictions, IsEmpty());
}

TEST(Reclaim, GivesTheRoomUpIfTheAskerIsStopped) {
  Scenario s({node(8)}, halves);
  s.submit(training(8).of("a"));
  s.scheduler.set_demand(s.job(s.submit(batch(2).of("b"))), 0);
  s.let_all_leave();

  EXPECT_THAT(s.running(), ElementsAre(1));
}

TEST(Reclaim, EvictsNothingForRoomThatIsAboutToBeFree) {
  Scenario s({node(8)}, halves);
  s.submit(training(2).of("a"), 4);
  s.scheduler.mark_leaving(s.start_of(1).ticket);
  const auto asker = s.submit(batch(2).of("b"));
  s.finish(1);

  EXPECT_TRUE(s.runs(asker));
  EXPECT_THAT(s.evicted, IsEmpty());
}

TEST(Reclaim, MayFirstReplaceItsOwnLowerPriorities) {
  Scenario s({node(8)}, halves);
  s.submit(training(2).of("a"));
  s.submit(training(2).of("b"), 3);
  const auto asker = s.submit(batch(4).of("a"));
  s.let_all_leave();

  EXPECT_TRUE(s.runs(asker));
  EXPECT_EQ(s.running("b"), 2);
}

TEST(Reclaim, ClearsWholeNodesForAGang) {
  Scenario s({node(2, 8, "k"), node(2, 8, "m"), node(2, 8, "n")}, halves);
  s.submit(batch(1));
  s.submit(training(1), 5);
  const auto gang = s.submit(batch(2).pods(2).of("b"));
  s.let_all_leave();

  EXPECT_TRUE(s.runs(gang));
  EXPECT_THAT(s.evicted, UnorderedElementsAre(3, 4, 5, 6));
}

TEST(Preemption, PriorityCountsOnlyWithinAProjectAndOnlyIfHigher) {
  Scenario s({node(8)}, halves);
  s.submit(training(4).of("a"));
  s.submit(training(4).of("b").at(Priority::medium));
  s.submit(training(4).of("b").at(Priority::medium));
  EXPECT_THAT(s.evicted, IsEmpty());

  s.submit(training(4).of("b").at(Priority::high));
  EXPECT_THAT(s.evicted, ElementsAre(2));
}

TEST(Preemption, TakesTheLowestPriorityAndThenWhatLosesLeast) {
  Scenario s({node(3)});
  for (const Priority priority : {Priority::very_low, Priority::low, Priority::low}) {
    s.submit(training(1).at(priority));
    s.pass(1h);
  }
  s.submit(batch(1));
  s.submit(batch(1));

  EXPECT_THAT(s.evicted, ElementsAre(1, 3));
}

TEST(Preemption, ACheckpointMakesALongRunCheap) {
  Scenario s({node(2)});
  s.submit(training(1));
  s.pass(9h);
  s.submit(training(1));
  s.pass(1h);
  s.scheduler.mark_checkpoint(s.start_of(1).ticket, s.now - 1min);
  s.submit(batch(1));

  EXPECT_THAT(s.evicted, ElementsAre(1));
}

TEST(Preemption, FreesNoMoreThanIsNeeded) {
  Scenario s({node(8)});
  s.submit(training(4));
  s.pass(1h);
  s.submit(training(0));
  s.submit(training(1));
  s.submit(batch(3));
  s.submit(batch(4));

  EXPECT_THAT(s.evicted, ElementsAre(1));
}

TEST(Preemption, FindsOneLargeVictimThatLosesLessThanManySmallOnes) {
  Scenario s({node(8)});
  s.submit(training(1), 4);
  s.pass(1h);
  s.submit(training(4));
  s.pass(1h);
  s.submit(batch(4));

  EXPECT_THAT(s.evicted, ElementsAre(5));
}

TEST(Preemption, EvictsNothingUnlessThatIsEnough) {
  Scenario s({node(8)});
  s.submit(batch(2));
  s.submit(training(6));
  s.submit(batch(7));

  EXPECT_THAT(s.evicted, IsEmpty());
}

TEST(Preemption, FreesALicenceOrALimitToo) {
  Scenario licensed({node(8)}, "{}", "licenses: {fluent: 1}");
  Scenario limited({node(8)}, "projects: [{name: default, limit: {gpus: 1}}]");
  licensed.submit(training(1).licenses({{"fluent", 1}}));
  licensed.submit(batch(1).licenses({{"fluent", 1}}));
  limited.submit(training(1));
  limited.submit(batch(1));

  for (Scenario* s : {&licensed, &limited}) {
    EXPECT_THAT(s->running(), ElementsAre(1));
    s->let_all_leave();
    EXPECT_THAT(s->running(), ElementsAre(2));
  }
}

TEST(Preemption, WaitsForTheMinimumRunTime) {
  Scenario s({node(1)}, "{}", "pools: [{name: default, minRunTime: 10m}]");
  s.submit(training(1));
  s.pass(1min);
  EXPECT_EQ(s.why<NotFree>(s.submit(batch(1))).protected_until, s.now + 9min);
  EXPECT_EQ(s.scheduler.next_wake(), s.now + 9min);
  EXPECT_EQ(s.expected_wait(2), 9min);

  s.pass(9min);
  EXPECT_THAT(s.evicted, ElementsAre(1));
}

TEST(Preemption, LooksElsewhereWhenAVictimNeverLeaves) {
  Scenario s({node(2)});
  s.submit(training(1), 2);
  const auto asker = s.submit(batch(1));
  s.pass(*s.scheduler.next_wake() - s.now);
  s.leave(s.evicted.at(1));

  EXPECT_TRUE(s.runs(asker));
}

}  // namespace
}  // namespace drover::scheduler
