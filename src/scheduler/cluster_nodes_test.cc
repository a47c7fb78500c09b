// Dedicated pools of a cluster's nodes.

#include "scheduler/scenario.h"

namespace drover::scheduler {
namespace {

using Names = std::vector<std::string>;

const std::string site = "pools: [{name: hpc, engine: slurm, mode: dedicated, workDir: /shared}]";
const std::string quotas = "projects: [{name: a, quota: {gpus: 8}}, {name: b, quota: {gpus: 8}}]";

Work there(Work work) {
  return work.pools({"hpc"});
}

std::vector<Node> two_nodes() {
  return {cluster_node(8, "n1"), cluster_node(8, "n2")};
}

Node with_foreign(int gpus, std::string name = "n1") {
  Node made = cluster_node(8, std::move(name));
  made.foreign = {whole(gpus), whole(gpus)};
  return made;
}

Names nodes_of(const Start& start) {
  Names names;
  names.reserve(start.pods.size());
  for (const Placement& pod : start.pods) names.push_back(pod.node);
  std::ranges::sort(names);
  return names;
}

TEST(ClusterNodes, EachPodHasANodeAndNoCardNumbers) {
  Scenario s(two_nodes(), "{}", site);
  s.submit(there(batch(2).pods(2)));

  EXPECT_EQ(nodes_of(s.start_of(1)), (Names{"n1", "n2"}));
  EXPECT_EQ(s.pod_of(1), (Placement{"hpc", "n1", {whole(2), whole(1)}}));
  EXPECT_EQ(s.scheduler.never_fits(there(batch(1).pods(3)))->nodes_fitting, 2);
}

TEST(ClusterNodes, APartOfAGpuNeverFitsAndHoldsNothingUp) {
  Scenario s(two_nodes(), "{}", site);
  s.submit(there(batch(1).share(500)));
  s.submit(there(batch(1)));

  EXPECT_TRUE(s.scheduler.never_fits(s.job(1)));
  EXPECT_EQ(s.running(), Ids{2});
}

TEST(ClusterNodes, ExclusivePodsGetAWholeNodeEach) {
  Scenario s(two_nodes(), "{}", site);
  s.submit(there(batch(0).exclusive().pods(2)));

  EXPECT_EQ(nodes_of(s.start_of(1)), (Names{"n1", "n2"}));
  EXPECT_EQ(s.pod_of(1).resources, two_nodes()[0].capacity());
}

TEST(ClusterNodes, AGangWaitsForItsSecondNodeAndKeepsTheFirst) {
  Scenario s(two_nodes(), "{}", site);
  s.submit(there(batch(8).within(1h)));
  s.submit(there(batch(4).pods(2)));
  s.submit(there(batch(6)));

  EXPECT_EQ(s.why<NotFree>(2).pods_fitting, 1);
  EXPECT_EQ(s.scheduler.reserved_start(2), s.now + 1h);
  EXPECT_EQ(s.why<Behind>(3).job, 2);
}

TEST(ClusterNodes, AGangPreemptsOnEachNodeThatItLacks) {
  Scenario s(two_nodes(), quotas, site);
  s.submit(there(training(8).of("c")));
  s.submit(there(batch(2).pods(2).of("a")));
  EXPECT_EQ(s.evicted, Ids{1});

  s.let_all_leave();
  EXPECT_EQ(nodes_of(s.start_of(2)), (Names{"n1", "n2"}));
}

TEST(ClusterNodes, AnOutageIsADrainWithItsOwnWords) {
  std::vector<Node> nodes = two_nodes();
  nodes[0].outage = "down: Not responding";
  Scenario s(nodes, "{}", site);
  s.submit(there(batch(1)));
  s.submit(there(batch(1).pods(2)));
  EXPECT_EQ(s.pod_of(1).node, "n2");
  EXPECT_EQ(s.why<Drained>(2).outage, "down: Not responding");

  s.set_nodes(two_nodes());
  EXPECT_TRUE(s.runs(2));
}

TEST(ClusterNodes, ForeignWorkKeepsWhatItHolds) {
  Scenario s({with_foreign(6)}, "{}", site);
  s.submit(there(batch(3)));
  s.submit(there(batch(0, 60)));
  s.submit(there(batch(2)));
  EXPECT_EQ(s.running(), Ids{3});
  EXPECT_EQ(s.why<NotFree>(1).foreign_gpus, 6);

  s.set_nodes({with_foreign(0)});
  EXPECT_EQ(s.running(), (Ids{1, 2, 3}));
}

TEST(ClusterNodes, CardsAreCountedThoughMoreAreHeldThanThereAre) {
  Scenario s({cluster_node(8, "n1")}, "{}", site);
  for (const int gpus : {4, 4, 4}) s.occupy(batch(gpus), {{"hpc", "n1", {whole(gpus), whole(1)}}});
  s.submit(there(batch(4)));
  s.finish(2);
  EXPECT_FALSE(s.runs(4));

  s.finish(3);
  EXPECT_TRUE(s.runs(4));
}

TEST(ClusterNodes, WhatIsOnAnUnknownNodeCountsAgainstQuotaAlone) {
  Scenario s({cluster_node(8, "n1")}, quotas, site);
  s.occupy(batch(8).of("a"), {{"hpc", "gone", {whole(8), whole(1)}}});

  EXPECT_EQ(s.why<Capped>(s.submit(there(batch(1).of("a")))).used, 8000);
  EXPECT_TRUE(s.runs(s.submit(there(batch(8).of("b")))));
}

TEST(ClusterNodes, AnExternalJobThatWaitsHoldsNothing) {
  Scenario s({cluster_node(8, "n1")}, "{}", site);
  s.occupy(batch(8), {{"hpc"}});
  s.submit(there(batch(8)), 2);

  std::vector<Ticket> holders;
  EXPECT_TRUE(s.scheduler.explain(3, &holders));
  EXPECT_EQ(holders, std::vector{s.start_of(2).ticket});
}

TEST(ClusterNodes, NothingIsTooLargeUntilTheNodesAreKnown) {
  Scenario s({}, "{}", site);
  s.submit(there(batch(8)));
  s.submit(there(batch(9)));
  EXPECT_EQ(s.why<NodesUnknown>(2).pool, "hpc");
  EXPECT_FALSE(s.scheduler.never_fits(s.job(2)));

  s.set_nodes(two_nodes());
  EXPECT_TRUE(s.runs(1));
  EXPECT_TRUE(s.why<TooLarge>(2).has_nodes);
}

TEST(ClusterNodes, NewsOfOtherNodesLeavesAPromiseStanding) {
  Scenario s({cluster_node(8, "n1"), with_foreign(8, "n2")}, quotas, site);
  s.submit(there(training(4).of("c")), 2);
  s.submit(there(batch(8).of("a")));
  s.leave(1);
  s.submit(there(batch(4).of("a").at(Priority::high)));
  s.set_nodes({cluster_node(8, "n1"), with_foreign(7, "n2")});
  EXPECT_EQ(s.why<MakingRoom>(3).runs, 1);

  s.leave(2);
  EXPECT_EQ(s.running(), Ids{3});
}

TEST(ClusterNodes, APromiseEndsWhenForeignWorkTakesItsRoom) {
  Scenario s({cluster_node(8, "n1")}, quotas, site);
  s.submit(there(training(4).of("c")));
  s.submit(there(batch(8).of("a")));
  s.set_nodes({with_foreign(4)});
  s.let_all_leave();

  EXPECT_EQ(s.why<NotFree>(2).foreign_gpus, 4);
}

TEST(ClusterNodes, AReservationOutlastsForeignWorkThatComesAndGoes) {
  Scenario s({cluster_node(8, "n1")}, "{}", site);
  s.submit(there(batch(4)));
  s.submit(there(batch(8)));
  s.submit(there(batch(1)));
  for (const int foreign : {1, 0, 2, 1, 0}) {
    s.set_nodes({with_foreign(foreign)});
    s.pass(20min);
  }
  s.finish(1);

  EXPECT_EQ(s.running(), Ids{2});
}

TEST(ClusterNodes, NothingIsKeptForLongWhereForeignWorkStays) {
  Scenario s({cluster_node(8, "n1")}, "{}", site);
  s.set_nodes({with_foreign(1)});
  s.submit(there(batch(8)));
  s.submit(there(batch(1)));
  EXPECT_EQ(s.scheduler.next_wake(), s.now + 1h);

  s.pass(1h);
  EXPECT_EQ(s.running(), Ids{2});
}

}  // namespace
}  // namespace drover::scheduler
