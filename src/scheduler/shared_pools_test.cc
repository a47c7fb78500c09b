#include "scheduler/scenario.h"

namespace drover::scheduler {
namespace {

const std::string site = R"(
licenses: {fluent: 1}
pools:
  - {name: default}
  - {name: hpc, engine: slurm, workDir: /shared}
  - {name: ours, engine: slurm, mode: dedicated, workDir: /shared}
)";
const std::string quota_of_8 = "projects: [{name: a, quota: {gpus: 8}}]";

Work shared(Work work) {
  return work.pools({"hpc"});
}

TEST(SharedPool, TakesAnySizeThoughNoNodeIsKnown) {
  Scenario s({}, "{}", site);
  s.submit(shared(batch(16, 4).pods(3)), 2);

  const Placement pod{"hpc", "", {whole(16), whole(4)}};
  EXPECT_EQ(s.start_of(1).pods, std::vector(3, pod));
  EXPECT_TRUE(s.runs(2));
  EXPECT_FALSE(s.scheduler.never_fits(s.job(1)));
}

TEST(SharedPool, NeitherItsNodesNorTheirHealthHoldAnythingBack) {
  Node down = cluster_node(1, "n1");
  down.outage = "down";
  Scenario s({down}, "{}", site);
  s.submit(shared(training(8)));
  s.submit(shared(batch(8).at(Priority::high)));

  EXPECT_EQ(s.running(), (Ids{1, 2}));
  EXPECT_TRUE(s.evicted.empty());
}

TEST(SharedPool, AnExclusivePodCountsAsTheLargestNode) {
  Scenario s({cluster_node(2, "n1"), cluster_node(8, "n2")}, "{}", site);
  s.submit(shared(batch(1).exclusive().pods(2)));

  EXPECT_EQ(s.start_of(1).pods.at(1).resources, cluster_node(8, "n2").capacity());
}

TEST(SharedPool, QuotasAndLicencesHold) {
  Scenario s({}, quota_of_8, site);
  s.submit(shared(batch(4).of("a")), 3);
  s.submit(shared(batch(0).licenses({{"fluent", 1}})), 2);
  EXPECT_EQ(s.running(), (Ids{1, 2, 4}));
  EXPECT_EQ(s.why<Capped>(3).name.kind, CapName::Kind::quota);
  EXPECT_EQ(s.why<Capped>(5).name.kind, CapName::Kind::license);

  s.finish(1);
  EXPECT_TRUE(s.runs(3));
}

TEST(SharedPool, AHigherPriorityTakesItsProjectsLimitFromALowerOne) {
  Scenario s({}, "projects: [{name: a, limit: {gpus: 8}}]", site);
  s.submit(shared(training(4).of("a")), 2);
  s.submit(shared(batch(4).of("a")));
  EXPECT_EQ(s.evicted.size(), 1);

  s.let_all_leave();
  EXPECT_EQ(s.pod_of(3).pool, "hpc");
}

TEST(SharedPool, WhatRunsThereCountsAgainstQuotaAndTakesNoOtherPoolsNode) {
  Scenario s({node(8, 64, "n1"), cluster_node(8, "n1"), cluster_node(8, "n1", "ours")}, quota_of_8,
             site);
  s.occupy(batch(4).of("a"), {{"hpc", "n1", {whole(4), whole(64)}}});
  s.occupy(batch(4).of("a"), {{"hpc", "elsewhere", {whole(4), whole(64)}}});

  EXPECT_EQ(s.why<Capped>(s.submit(shared(batch(1).of("a")))).used, 8000);
  EXPECT_TRUE(s.runs(s.submit(batch(8, 64))));
  EXPECT_TRUE(s.runs(s.submit(batch(8, 64).pools({"ours"}))));
}

TEST(SharedPool, TakesTheOverflowOfAnEarlierPool) {
  Scenario s({node(1)}, "{}", site);
  s.submit(batch(1).pools({"default", "hpc"}), 2);

  EXPECT_EQ(s.pod_of(1).pool, "default");
  EXPECT_EQ(s.pod_of(2).pool, "hpc");
}

TEST(SharedPool, ARequestThatNamesNoPoolStaysOffClusters) {
  Scenario s({node(1), cluster_node(8, "n1", "ours")}, "{}", site);
  s.submit(batch(1), 2);

  EXPECT_EQ(s.why<NotFree>(2).pool, "default");
  EXPECT_TRUE(s.scheduler.never_fits(batch(2)));
}

TEST(SharedPool, SharesDivideAllThatItsNodesHave) {
  Node busy = cluster_node(8, "n1");
  busy.foreign = {whole(8), whole(8)};
  Scenario s({busy}, "projects: [{name: a}, {name: b}]", site);
  s.submit(shared(training(8).of("a")));
  s.submit(shared(training(8).of("b")));

  const Share share = s.scheduler.shares_of("a", false).at(0);
  EXPECT_EQ(share.pool, "hpc");
  EXPECT_EQ(share.fair_share.gpus, whole(4));
}

TEST(SharedPool, NoStartIsForecastThere) {
  Scenario s({node(1)}, quota_of_8, site);
  s.occupy(batch(8).of("a").within(1h), {{"hpc", "n1", {whole(8), whole(1)}}});
  s.submit(shared(batch(8).of("a")));
  s.submit(batch(1).within(2h), 2);

  EXPECT_EQ(s.expected_wait(2), std::nullopt);
  EXPECT_EQ(s.expected_wait(4), 2h);
}

TEST(SharedPool, NoEndIsForecastForARunThatStillWaitsThere) {
  Scenario s({node(1)}, "{}", site);
  const Work licensed = batch(0).licenses({{"fluent", 1}}).within(1h);
  s.submit(shared(licensed));
  s.submit(licensed);
  EXPECT_EQ(s.expected_wait(2), std::nullopt);

  s.pass(3h);
  s.scheduler.reseat(s.start_of(1).ticket, {{"hpc", "n1", {{}, whole(1)}}}, s.now);
  EXPECT_EQ(s.expected_wait(2), 1h);
}

}  // namespace
}  // namespace drover::scheduler
