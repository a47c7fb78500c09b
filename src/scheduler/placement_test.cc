#include "scheduler/scenario.h"

namespace drover::scheduler {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

const std::string spread = "pools: [{name: default, placement: {gpu: spread, cpu: spread}}]";

TEST(Placement, GivesEachPodItsOwnGpus) {
  Scenario s({node(4)});
  s.submit(batch(1));
  s.submit(batch(2));
  s.finish(1);
  s.submit(batch(2));

  EXPECT_THAT(s.pod_of(2).gpus, ElementsAre(1, 2));
  EXPECT_THAT(s.pod_of(3).gpus, ElementsAre(0, 3));
}

TEST(Placement, PacksByDefaultAndSpreadsOnRequest) {
  for (const int gpus : {0, 1}) {
    Scenario packed({node(4, 8, "a"), node(4, 8, "b")});
    Scenario apart({node(4, 8, "a"), node(4, 8, "b")}, "{}", spread);
    packed.submit(batch(gpus), 2);
    apart.submit(batch(gpus), 2);

    EXPECT_EQ(packed.pod_of(1).node, packed.pod_of(2).node);
    EXPECT_NE(apart.pod_of(1).node, apart.pod_of(2).node);
  }
}

TEST(Placement, WorkWithoutGpusKeepsOffNodesWithIdleOnes) {
  Scenario s({node(4, 8, "gpu"), node(0, 8, "cpu")});

  EXPECT_EQ(s.pod_of(s.submit(batch(0))).node, "cpu");
}

TEST(Placement, AGangStartsWholeOrNotAtAll) {
  Scenario s({node(8, 8, "a"), node(8, 8, "b")});
  s.submit(batch(1));
  const auto gang = s.submit(batch(8).pods(2));
  EXPECT_EQ(s.why<NotFree>(gang).pods_fitting, 1);

  s.finish(1);
  EXPECT_THAT(s.start_of(gang).pods, SizeIs(2));
}

TEST(Placement, AGangStaysInOnePool) {
  Scenario s({node(8, 8, "m", "a"), node(8, 8, "n", "b")});

  EXPECT_TRUE(s.why<TooLarge>(s.submit(batch(8).pods(2))).has_nodes);
}

TEST(Placement, TriesPoolsInTheOrderGiven) {
  Scenario s({node(0, 1, "n", "a"), node(0, 1, "n", "b")});
  s.submit(batch(0).pools({"b", "a"}), 2);

  EXPECT_EQ(s.pod_of(1).pool, "b");
  EXPECT_EQ(s.pod_of(2).pool, "a");
}

TEST(Placement, AnExclusivePodIsAloneAndHasEveryGpu) {
  Scenario s({node(2, 4)});
  s.submit(batch(0));
  s.submit(batch(0).exclusive());
  s.submit(batch(0));
  EXPECT_THAT(s.running(), ElementsAre(1));

  s.finish(1);
  EXPECT_THAT(s.running(), ElementsAre(2));
  EXPECT_THAT(s.pod_of(2).gpus, ElementsAre(0, 1));
}

TEST(Placement, AForeignProcessTakesItsGpuAndHoldsUpNothingElse) {
  Node busy = node(2, 2);
  busy.gpus[0].foreign_process = true;
  Scenario s({busy});
  s.submit(batch(2, 2));
  s.submit(batch(1));

  EXPECT_THAT(s.pod_of(2).gpus, ElementsAre(1));
  EXPECT_EQ(s.why<NotFree>(1).foreign_gpus, 1);
}

TEST(Placement, WhatCanNeverFitHoldsUpNothing) {
  Scenario s({node(1, 2)});
  s.submit(batch(0, 3));
  s.submit(batch(0, 2));

  EXPECT_THAT(s.running(), ElementsAre(2));
  EXPECT_EQ(s.why<TooLarge>(1).largest.cpus, whole(2));
}

TEST(Placement, WhatIsHeldStaysHeldWhenThePoolsChange) {
  Scenario s({node(2, 2, "n", "old")});
  s.submit(batch(2, 2));
  s.scheduler.set_nodes({node(0, 2, "n", "cpu"), node(2, 2, "n", "gpu")});
  s.submit(batch(1));
  s.submit(batch(0, 2));
  EXPECT_THAT(s.running(), ElementsAre(1));

  s.finish(1);
  EXPECT_THAT(s.running(), ElementsAre(2, 3));
}

TEST(Placement, StartsAsManyRunsAsFit) {
  Scenario s({node(0, 3)});
  s.scheduler.set_demand(batch(0), 1'000'000);

  EXPECT_THAT(s.scheduler.decide().starts, SizeIs(3));
}

TEST(Drain, ANodeKeepsItsWorkAndTakesNoMore) {
  Scenario s({node(2)});
  s.submit(training(1));
  s.configure("drains: [{node: n}]");
  EXPECT_NO_THROW((void)s.why<Drained>(s.submit(batch(1))));
  EXPECT_THAT(s.evicted, IsEmpty());

  s.configure("{}");
  EXPECT_THAT(s.running(), ElementsAre(1, 2));
}

Node node_with_cards(int count, Bytes memory) {
  Node made = node(count);
  for (Gpu& gpu : made.gpus) gpu.memory = memory;
  return made;
}

TEST(Fractions, MemoryNeverAddsUpToMoreThanTheCard) {
  Scenario s({node_with_cards(1, mebibytes(46068))}, "projects: [{name: a, quota: {gpus: 1}}]");
  s.submit(batch(1).gpu_memory(mebibytes(2000)).of("a"), 24);

  EXPECT_EQ(s.running("a"), 23);
}

TEST(Fractions, ThirdsByMemoryFillACardExactly) {
  Scenario s({node_with_cards(1, mebibytes(48))});
  s.submit(batch(1).gpu_memory(mebibytes(16)), 4);

  EXPECT_THAT(s.running(), ElementsAre(1, 2, 3));
}

TEST(Fractions, SharesAndMemoryCountAgainstEachOther) {
  Scenario s({node_with_cards(1, mebibytes(1000))});
  s.submit(batch(1).share(600));
  s.submit(batch(1).gpu_memory(mebibytes(400)));
  s.submit(batch(1).share(1));

  EXPECT_THAT(s.running(), ElementsAre(1, 2));
}

TEST(Fractions, APartNeverSpansTwoCards) {
  Scenario s({node(2)});
  s.submit(batch(1).share(600), 3);

  EXPECT_THAT(s.running(), ElementsAre(1, 2));
  EXPECT_EQ(s.why<NotFree>(3).largest_share_free, Milli{400});
}

TEST(Fractions, ArePackedSoThatWholeCardsStayFree) {
  Scenario s({node(1, 8, "a"), node(2, 8, "b")});
  s.submit(batch(1).share(500), 2);
  s.submit(batch(2));

  EXPECT_THAT(s.running(), ElementsAre(1, 2, 3));
}

TEST(Fractions, EveryCardsPartCountsAgainstTheQuota) {
  Scenario s({node(4)}, "projects: [{name: a, quota: {gpus: 1}}]");

  EXPECT_EQ(s.why<Capped>(s.submit(batch(2).share(600).of("a"))).asked, 1200);
}

TEST(Fractions, ByMemoryNeedACardWhoseMemoryIsKnown) {
  Scenario s({node(1)});

  EXPECT_EQ(s.why<TooLarge>(s.submit(batch(1).gpu_memory(mebibytes(1)))).largest_card, Bytes{});
}

}  // namespace
}  // namespace drover::scheduler
