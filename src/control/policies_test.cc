#include "control/scenario.h"

namespace drover::control {
namespace {

using Kind = Scenario::Kind;

/// A shared pool, and beside it the local pool `default` with one CPU.
class Policies : public testing::Test {
 protected:
  Policies() {
    s.config.pools = {{.name = "default"},
                      {.name = "hpc", .engine = EngineKind::slurm, .work_dir = "/shared"}};
    s.restart_server();
  }

  /// Under a policy that puts the shared pool first.
  std::int64_t submit(WorkloadSpec spec = {}) {
    spec.command.text = "true";
    const Owner owner{"ann", 1000, true};
    const auto order = [](const WorkloadSpec&, const std::vector<std::string>&) {
      return Result<std::optional<PoolOrder>>(PoolOrder{{"hpc", "default"}, "As listed", 10min});
    };
    const Terms terms =
        must(admit(spec, owner, s.config, *s.state().organization(),
                   [](const std::string&) { return Capabilities{}; }, {.order_pools = order}));
    const auto apply = [&](State& state) {
      return state.submit(submission_of(spec, terms, owner, "uuid"));
    };
    return must(s.change(apply)).target.workload;
  }

  void give_back(std::int64_t id, Reason reason = Reason::Cancelled) {
    s.observe({id}, {.kind = Kind::exited, .finished_at = s.now, .reason = reason});
  }

  [[nodiscard]] std::size_t withdrawals() const { return s.taken<WithdrawPod>().size(); }

  Scenario s;
};

TEST_F(Policies, OnlyAsManyLeaveAQueueAsTheNextPoolHasRoomFor) {
  const auto blocker = s.submit("pools: [default]");
  const auto first = submit();
  const auto second = submit();
  s.pass(1h);
  EXPECT_EQ(withdrawals(), 0);

  s.exit({blocker});
  s.pass(1min);
  s.restart_server();
  s.pass(1min);
  EXPECT_EQ(withdrawals(), 1);

  give_back(first);
  s.pass(1min);
  EXPECT_EQ(s.get(first).pool, "default");
  EXPECT_EQ(s.get(first).attempt, 2);
  EXPECT_EQ(s.get(second).pool, "hpc");
  EXPECT_EQ(withdrawals(), 1);
}

TEST_F(Policies, WhatStartsBeforeItIsWithdrawnRunsOnlyThere) {
  const auto id = submit();
  s.pass(9min);
  EXPECT_EQ(withdrawals(), 0);
  s.pass(1min);
  EXPECT_EQ(withdrawals(), 1);

  s.exit({id});
  EXPECT_EQ(s.get(id).phase, Phase::Completed);
  EXPECT_EQ(s.taken<StartPod>().size(), 1);
}

TEST_F(Policies, WhatIsLostWhileItLeavesIsNotBegunAgain) {
  const auto id = submit();
  s.pass(10min);
  give_back(id, Reason::Lost);

  EXPECT_EQ(s.get(id).reason, Reason::Lost);
  EXPECT_EQ(s.taken<StartPod>().size(), 1);
}

TEST_F(Policies, WhatAPoolTakesBackGoesToTheNextUnlessItMayRunOnlyOnce) {
  for (const Reason reason : {Reason::NodeFailure, Reason::Evicted, Reason::Preempted}) {
    const auto once = submit({.retries = 0});
    const auto id = submit();
    s.exit({once}, 137, reason);
    s.exit({id}, 137, reason);
    s.pass(1min);
    EXPECT_EQ(s.get(once).reason, reason);
    EXPECT_EQ(s.get(once).attempt, 1);
    EXPECT_EQ(s.get(id).pool, "default");

    s.exit({id}, 137, Reason::NodeFailure);
    EXPECT_EQ(s.get(id).phase, reason == Reason::Preempted ? Phase::Pending : Phase::Failed);
    if (reason == Reason::Preempted) s.stop({id});
  }
}

TEST_F(Policies, WhatItsClusterRequeuesLeavesWithoutPatience) {
  const auto id = submit();
  s.observe({id}, {.started_at = s.now});
  s.observe({id}, {.kind = Kind::exited,
                   .started_at = s.now,
                   .finished_at = s.now,
                   .reason = Reason::Preempted,
                   .is_requeued = true});

  EXPECT_EQ(withdrawals(), 1);
}

}  // namespace
}  // namespace drover::control
