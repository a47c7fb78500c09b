#include "control/scenario.h"

namespace drover::control {
namespace {

class IdleGpus : public testing::Test {
 protected:
  void set_rule(IdleAction action) {
    must(s.change([&](State& state) {
      return state.reorganize([&](Organization& organization) -> Result<> {
        organization.projects[0].idle_gpus = IdleGpuRule{.after = 1h, .action = action};
        return {};
      });
    }));
  }
  void start(Target run) { s.observe(run, {.kind = Scenario::Kind::started, .started_at = s.now}); }
  void end(Target run, IdleAction action, int attempt = 1) {
    must(s.change([&](State& state) {
      state.count_idle_gpus(run.workload, 1);
      state.end_for_idle_gpus(run, attempt, action, "Idle");
      return Accepted{};
    }));
  }

  Scenario s{4, 1};
};

TEST_F(IdleGpus, OneRunOfAnArrayIsStoppedAndCanBeResumed) {
  set_rule(IdleAction::stop);
  const std::int64_t id = s.submit("resources: {gpus: 1}\nretries: 3\narray: 0-1");
  start({id, 0});
  end({id, 0}, IdleAction::stop, 2);
  EXPECT_EQ(s.run({id, 0}).phase, Phase::Running);
  EXPECT_EQ(s.get(id).idle_gpus, 1);

  end({id, 0}, IdleAction::stop);
  s.restart_server();
  s.exit({id, 0}, 143, Reason::Cancelled);
  s.exit({id, 1});
  EXPECT_EQ(s.get(id).phase, Phase::Stopped);
  EXPECT_EQ(s.get(id).reason, Reason::IdleGpus);
  EXPECT_EQ(s.get(id).idle_gpus, std::nullopt);
  must(s.resume({id}));
  EXPECT_EQ(s.run({id, 0}).phase, Phase::Initializing);
}

TEST_F(IdleGpus, APreemptedRunStaysOutOfTheQueueForAWhileFromItsExit) {
  set_rule(IdleAction::preempt);
  const std::int64_t id = s.submit("resources: {gpus: 1}");
  start({id});
  end({id}, IdleAction::preempt);
  s.pass(1h);
  s.restart_server();
  s.exit({id}, 143, Reason::Cancelled);
  s.pass(10min - 1s);
  EXPECT_EQ(s.get(id).phase, Phase::Pending);
  EXPECT_EQ(s.run({id}).failures, 0);
  s.pass(1s);
  EXPECT_EQ(s.get(id).phase, Phase::Initializing);
}

TEST_F(IdleGpus, ARestartByItsOwnerNeedNotWait) {
  set_rule(IdleAction::preempt);
  const std::int64_t id = s.submit("resources: {gpus: 1}");
  start({id});
  end({id}, IdleAction::preempt);
  must(s.restart({id}));
  s.exit({id}, 143, Reason::Cancelled);
  EXPECT_EQ(s.get(id).phase, Phase::Initializing);
}

}  // namespace
}  // namespace drover::control
