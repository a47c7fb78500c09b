// Runs of unlike roles, on nodes that mix them.

#include "scheduler/scenario.h"

namespace drover::scheduler {
namespace {

using Names = std::vector<std::string>;

const std::string site = "pools: [{name: k, engine: kubernetes}]";

Node kube_node(std::string name, int gpus = 8, int cpus = 64) {
  Node made = node(gpus, cpus, std::move(name), "k");
  made.picks_gpus = made.mixes_roles = true;
  return made;
}

std::vector<Node> two_nodes() {
  return {kube_node("n1"), kube_node("n2")};
}

Role role(int count, int gpus, int cpus = 1) {
  return {count, {whole(gpus), whole(cpus)}};
}

Work there(Work work) {
  return work.pools({"k"});
}

Work launcher_and_workers(int workers = 2) {
  return there(batch(0)).roles({role(1, 0), role(workers, 8, 32)});
}

Names nodes_of(const Start& start) {
  Names names;
  names.reserve(start.pods.size());
  for (const Placement& pod : start.pods) names.push_back(pod.node);
  return names;
}

TEST(Roles, AreSpreadOverNodesAndComeByRank) {
  Scenario s(two_nodes(), "{}", site);
  s.submit(launcher_and_workers());

  EXPECT_EQ(s.start_of(1).pods, (std::vector<Placement>{{"k", "n1", {{}, whole(1)}},
                                                        {"k", "n1", {whole(8), whole(32)}},
                                                        {"k", "n2", {whole(8), whole(32)}}}));
}

TEST(Roles, NoneStartsUntilAllFit) {
  Scenario s(two_nodes(), "{}", site);
  s.submit(there(batch(1)));
  s.submit(launcher_and_workers());
  EXPECT_EQ(s.why<NotFree>(2).pods_fitting, 2);

  s.finish(1);
  EXPECT_EQ(s.running(), Ids{2});
}

TEST(Roles, FitWhereTheLargestFirstWouldNot) {
  Scenario s({kube_node("n1", 0, 6), kube_node("n2", 0, 7)}, "{}", site);
  s.submit(there(batch(0)).roles({role(1, 0, 4), role(3, 0, 3)}));

  EXPECT_EQ(nodes_of(s.start_of(1)), (Names{"n2", "n1", "n1", "n2"}));
}

TEST(Roles, NeverFitIfNoWayHoldsThemAll) {
  const Scenario s(two_nodes(), "{}", site);

  EXPECT_TRUE(s.scheduler.never_fits(launcher_and_workers(3)));
  EXPECT_TRUE(s.scheduler.never_fits(there(batch(0)).roles({role(1, 0), role(2, 8, 64)})));
  EXPECT_FALSE(s.scheduler.never_fits(there(batch(0)).roles({role(1, 0), role(2, 8, 63)})));
}

TEST(Roles, CountAgainstAQuotaAsTheirSum) {
  Scenario s(two_nodes(), "projects: [{name: a, quota: {cpus: 64}}]", site);
  s.submit(launcher_and_workers().of("a"));

  EXPECT_EQ(s.why<Capped>(1).asked, whole(65).count);
}

TEST(Roles, AreHandedToASharedPoolThatHasNoNodes) {
  Scenario s({}, "{}", "pools: [{name: k, engine: kubernetes, mode: shared}]");
  s.submit(launcher_and_workers(1));

  EXPECT_EQ(s.start_of(1).pods,
            (std::vector<Placement>{{"k", "", {{}, whole(1)}}, {"k", "", {whole(8), whole(32)}}}));
}

TEST(Roles, HaveAReservationThatOnlyHarmlessWorkPasses) {
  Scenario s(two_nodes(), "{}", site);
  s.submit(there(batch(8).within(1h)));
  s.submit(launcher_and_workers().within(1h));
  s.pass(1s);
  s.submit(there(batch(1).within(2h)));
  s.submit(there(batch(1).within(30min)));
  s.submit(there(batch(0, 31).within(2h)));

  EXPECT_EQ(s.scheduler.reserved_start(2), s.now + 1h - 1s);
  EXPECT_EQ(s.why<Behind>(3).job, 2);
  EXPECT_EQ(s.running(), (Ids{1, 4, 5}));
  s.finish(4);
  s.finish(1);
  EXPECT_EQ(s.running(), (Ids{2, 5}));
}

TEST(Roles, ReclaimWholeNodesAndNoMore) {
  Scenario s({kube_node("n1"), kube_node("n2"), kube_node("n3")},
             "projects: [{name: a, quota: {gpus: 16}}, {name: b, quota: {gpus: 8}}]", site);
  s.submit(there(training(1).of("b")), 24);
  const std::int64_t gang = s.submit(launcher_and_workers().of("a"));
  EXPECT_EQ(s.evicted.size(), 16);

  s.let_all_leave();
  EXPECT_TRUE(s.runs(gang));
  EXPECT_EQ(s.running("b"), 8);
}

TEST(Roles, ExclusivePodsEachHaveANodeBesideTheClustersServices) {
  std::vector<Node> nodes{kube_node("cpu", 0), kube_node("n1"), kube_node("n2")};
  for (Node& each : nodes) each.foreign.cpus = whole(1);
  Scenario s(nodes, "{}", site);
  s.submit(launcher_and_workers().exclusive());
  EXPECT_EQ(nodes_of(s.start_of(1)), (Names{"cpu", "n1", "n2"}));
  EXPECT_EQ(s.pod_of(1).resources.cpus, whole(63));
  EXPECT_EQ(s.scheduler.never_fits(launcher_and_workers(3).exclusive())->nodes_fitting, 3);

  nodes[0].foreign = {};
  s.set_nodes(nodes);
  s.submit(there(batch(0)));
  EXPECT_EQ(s.running(), Ids{1});
}

}  // namespace
}  // namespace drover::scheduler
