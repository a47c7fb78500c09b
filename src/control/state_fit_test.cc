// What is refused, quoted and explained on a cluster's pools.

#include "control/scenario.h"

namespace drover::control {
namespace {

/// None of the cluster's nodes is known.
void add_cluster(Scenario& s, PoolMode mode, Price price = {}) {
  s.config.pools.push_back({.name = "hpc",
                            .engine = EngineKind::slurm,
                            .price = price,
                            .mode = mode,
                            .work_dir = "/shared"});
  s.restart_server();
}

TEST(Fit, APoolWhoseNodesAreNotKnownRefusesNothing) {
  Scenario s;
  add_cluster(s, PoolMode::dedicated);
  const std::int64_t id = s.submit("pools: [hpc]\nresources: {gpus: 64}");

  const Explanation why = s.state().explain({id}).at(id);
  EXPECT_EQ(why.message, "The nodes of pool hpc are not known yet; `drover doctor` says why");
  EXPECT_FALSE(why.is_hopeless);
}

TEST(Fit, AGangNeedsAsManyOfAClustersNodesAsItHasPods) {
  Scenario s;
  add_cluster(s, PoolMode::dedicated);
  must(s.change([](State& state) {
    Node node{.pool = "hpc", .name = "n1", .cpus = whole(64), .takes_one_pod = true};
    std::vector nodes(2, node);
    nodes[1].name = "n2";
    state.set_nodes(nodes);
    return Accepted{};
  }));

  const auto refusal = s.try_submit("pools: [hpc]\ndistributed: {nodes: 3}");
  ASSERT_FALSE(refusal);
  EXPECT_TRUE(refusal.error().message.ends_with("and only 2 nodes are large enough"));
  EXPECT_EQ(refusal.error().hint, "pass --nodes 2 or less");
}

TEST(Fit, AClustersPoolNeedsCreditThoughNoNodeIsKnown) {
  for (const PoolMode mode : {PoolMode::dedicated, PoolMode::shared}) {
    Scenario s;
    add_cluster(s, mode, {.gpu_hour = {million}});

    const auto refusal = s.try_submit("pools: [hpc]\nresources: {gpus: 2}");
    ASSERT_FALSE(refusal);
    EXPECT_EQ(refusal.error().field, "project");
    EXPECT_TRUE(s.try_submit("pools: [hpc]"));
  }
}

}  // namespace
}  // namespace drover::control
