#include "base/text.h"
#include "control/scenario.h"
#include "store/services.h"

namespace drover::control {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

/// One inference workload, with the test in the place of the gateway.
class Service : public Scenario {
 public:
  Service(int cpus, std::string serving) : Scenario(cpus), serving_(std::move(serving)) {
    id = submit(fields(""));
  }

  void scale(int desired) {
    tell([&](State& state) { state.scale(id, desired, "load"); });
  }
  void start(std::int64_t position) { observe({id, position}, {.started_at = now}); }
  void answer(std::int64_t position) {
    start(position);
    tell([&](State& state) { state.note_answering({id, position}, run({id, position}).attempt); });
  }
  void retire(std::int64_t position) {
    tell([&](State& state) { state.retire({id, position}, run({id, position}).attempt); });
    ASSERT_EQ(run({id, position}).phase, Phase::Stopping);
    end(position);
  }
  void end(std::int64_t position) { exit({id, position}, 143, Reason::Cancelled); }
  void roll(const std::string& more) { must(update(id, fields(more))); }

  [[nodiscard]] store::Service stored() const {
    return must(store->read(
                    [&](store::Database& database) { return store::load_service(database, id); }))
        .value_or(store::Service{});
  }
  [[nodiscard]] ServingState serving() const { return get(id).serving.value_or(ServingState{}); }

  /// "0:1 2:3-": each replica that has a pod, its revision, and whether it is leaving.
  [[nodiscard]] std::string replicas() const {
    std::vector<std::string> each;
    for (const store::Replica& replica : stored().replicas) {
      each.push_back(formatted("{}:{}{}", replica.position, run({id, replica.position}).revision,
                               replica.is_leaving ? "-" : ""));
    }
    return join(each, " ");
  }

  std::int64_t id = 0;

 private:
  [[nodiscard]] std::string fields(const std::string& more) const {
    return formatted("type: inference\nserving: {{{}}}\n{}", serving_, more);
  }
  void tell(const std::function<void(State&)>& news) {
    must(change([&](State& state) -> Result<Accepted> {
      news(state);
      return Accepted{};
    }));
  }

  std::string serving_;
};

constexpr const char* zero_to_three =
    "minReplicas: 0, maxReplicas: 3, metric: concurrency, target: 1";

TEST(Scaling, ExtraReplicasWaitOrLoadWithoutDegradingIt) {
  Service s(2, zero_to_three);
  s.answer(0);

  s.scale(9);
  s.observe({s.id, 1}, {.started_at = s.now, .reason = Reason::Unready});

  EXPECT_EQ(s.stored().desired, 3);
  EXPECT_FALSE(s.stored().replicas.at(1).passes_probes);
  EXPECT_EQ(s.state().explain({s.id}).at(s.id).reason, Reason::Resources);
  EXPECT_THAT(s.history(s.id), ElementsAre("Creating", "Pending", "Initializing", "Running"));
}

TEST(Scaling, WhatIsNotReadyGoesFirstAndTheRestDrains) {
  Service s(3, zero_to_three);
  s.scale(3);
  s.answer(1);
  s.answer(2);

  s.scale(1);
  s.end(0);
  EXPECT_EQ(s.replicas(), "1:1 2:1-");
  EXPECT_EQ(s.run({s.id, 2}).reason, Reason::Draining);
  s.scale(2);
  EXPECT_EQ(s.replicas(), "1:1 2:1");

  s.scale(1);
  s.restart_server();
  s.pass(9min);
  EXPECT_EQ(s.run({s.id, 2}).phase, Phase::Running);
  s.pass(1min);
  EXPECT_EQ(s.run({s.id, 2}).phase, Phase::Stopping);
}

TEST(Scaling, ADrainingReplicaThatEndsStaysAwayAndAStopCutsADrain) {
  Service s(3, zero_to_three);
  s.scale(3);
  for (const int position : {0, 1, 2}) s.answer(position);
  s.scale(1);

  s.exit({s.id, 2}, 1);
  s.pass(1min);
  EXPECT_EQ(s.replicas(), "0:1 1:1-");
  s.stop({s.id});
  s.end(0);
  s.end(1);

  EXPECT_THAT(s.taken<StopPod>(), SizeIs(2));
  EXPECT_EQ(s.get(s.id).phase, Phase::Stopped);
}

TEST(Scaling, AtZeroItIsLiveUntilItIsStoppedAndItsSlotIsUsedAgain) {
  Service s(1, zero_to_three);
  for (int i = 0; i < 3; ++i) {
    s.scale(1);
    s.answer(0);
    s.scale(0);
    s.retire(0);
    s.restart_server();
    EXPECT_EQ(s.get(s.id).reason, Reason::ScaledToZero);
  }
  EXPECT_EQ(s.get(s.id).runs.total, 1);
  EXPECT_FALSE(s.change([](State& state) {
    return state.reorganize([](Organization& organization) -> Result<> {
      organization.projects.clear();
      return {};
    });
  }));

  s.stop({s.id});
  s.scale(1);
  EXPECT_TRUE(s.stored().is_stopped);
  EXPECT_EQ(s.get(s.id).message, "Stopped by ann");
  must(s.resume({s.id}));
  EXPECT_THAT(s.taken<StartPod>(), SizeIs(3));

  // What has served before is tried again, though it could not be launched.
  s.scale(1);
  s.exit({s.id, 0}, 127, Reason::LaunchFailure);
  EXPECT_EQ(s.get(s.id).reason, Reason::BackOff);
}

TEST(Scaling, WithoutCreditAWakingReplicaOnlyWaits) {
  Service s(1, "minReplicas: 0, initialReplicas: 0");
  s.config.pools[0].price.cpu_hour = must(parse_money("1"));
  s.restart_server();

  s.scale(1);
  s.pass(1h);

  EXPECT_EQ(s.state().explain({s.id}).at(s.id).reason, Reason::OutOfCredit);
  EXPECT_THAT(s.taken<StartPod>(), IsEmpty());
  s.scale(0);
  EXPECT_EQ(s.get(s.id).reason, Reason::ScaledToZero);
}

TEST(Scaling, ItServesAndScalesForAsLongAsAnyReplicaGoesOn) {
  Service s(1, zero_to_three);
  s.answer(0);
  s.scale(2);

  must(s.change([&](State& state) { return state.stop_waiting({s.id}, "ann"); }));
  EXPECT_EQ(s.run({s.id, 1}).phase, Phase::Stopped);
  EXPECT_FALSE(s.stored().is_stopped);

  s.stop({s.id});
  EXPECT_TRUE(s.stored().is_stopped);
  s.end(0);
  must(s.resume({s.id, 0}));
  EXPECT_FALSE(s.stored().is_stopped);

  s.answer(0);
  s.scale(0);
  s.retire(0);
  EXPECT_EQ(s.get(s.id).reason, Reason::ScaledToZero);
}

TEST(Scaling, ALowerMinimumTakesNoReplicaAway) {
  Service s(2, "minReplicas: 2");
  must(s.update(s.id, formatted("type: inference\nserving: {{{}}}", zero_to_three), true));

  EXPECT_EQ(s.replicas(), "0:1 1:1");
}

TEST(Rollout, AnOldReplicaLeavesOnlyForANewOneThatHasAnswered) {
  Service s(9, "minReplicas: 2");
  s.answer(0);
  s.answer(1);

  s.roll("env: {A: b}");
  s.start(2);
  s.pass(1min);
  EXPECT_EQ(s.replicas(), "0:1 1:1 2:2");
  s.answer(2);
  s.restart_server();
  EXPECT_EQ(s.replicas(), "0:1 1:1- 2:2");
  s.retire(1);
  s.answer(1);
  s.retire(0);

  EXPECT_EQ(s.replicas(), "1:2 2:2");
  EXPECT_EQ(s.serving().revision, 2);
  EXPECT_FALSE(s.stored().is_rolling_out);
  EXPECT_THAT(s.history(s.id), ElementsAre("Creating", "Pending", "Initializing", "Running"));
}

TEST(Rollout, WhatIsNoServerNeedsOnlyToKeepRunning) {
  Service s(2, "");
  s.start(0);
  s.roll("env: {A: b}");

  s.start(1);
  EXPECT_EQ(s.replicas(), "0:1 1:2");
  s.pass(2s);
  EXPECT_EQ(s.replicas(), "0:1- 1:2");
}

TEST(Rollout, AnOldReplicaThatDiesComesBackAsItWas) {
  Service s(3, "");
  s.answer(0);
  s.roll("resources: {cpus: 2}");

  s.exit({s.id, 0}, 1);
  s.pass(1s);

  EXPECT_EQ(s.replicas(), "0:1 1:2");
  EXPECT_EQ(s.run({s.id, 0}).pods.at(0).resources.cpus, whole(1));
}

TEST(Rollout, OneThatFailsHalfwayIsUndoneAReplicaAtATime) {
  Service s(4, "minReplicas: 2");
  s.answer(0);
  s.answer(1);
  s.roll("env: {A: b}\nname: renamed");
  s.answer(2);
  s.retire(1);
  s.start(1);

  s.pass(10min);
  s.retire(1);
  EXPECT_EQ(s.serving().dropped, 2);
  EXPECT_THAT(s.serving().why_dropped, HasSubstr("took no connection"));
  EXPECT_EQ(s.replicas(), "0:1 2:2- 3:3");

  const WorkloadSpec spec = must(s.store->read(
      [&](store::Database& database) { return store::load_spec(database, s.id, 3); }));
  EXPECT_THAT(spec.env, IsEmpty());
  EXPECT_EQ(spec.name, "renamed");
  EXPECT_EQ(s.get(s.id).name, "renamed");
}

TEST(Rollout, ALaterUpdateOvertakesItAndFallsBackToWhatServed) {
  Service s(4, "");
  s.answer(0);
  s.roll("resources: {cpus: 2}");
  s.roll("env: {A: c}");
  s.end(1);
  EXPECT_EQ(s.replicas(), "0:1 1:3");

  s.exit({s.id, 1}, 127, Reason::LaunchFailure);

  EXPECT_EQ(s.serving().dropped, 3);
  EXPECT_EQ(s.get(s.id).cpus, whole(1));
  EXPECT_EQ(s.get(s.id).phase, Phase::Running);
}

TEST(Rollout, WithNoRoomItIsDroppedUnlessItGoesInPlace) {
  Service s(1, "");
  s.answer(0);
  s.roll("env: {A: b}");
  s.pass(10min);
  EXPECT_THAT(s.serving().why_dropped, HasSubstr("needs room for one more"));

  s.roll("env: {A: b}");
  must(s.restart({s.id}));
  s.pass(9min);
  s.retire(0);
  s.pass(9min);
  EXPECT_EQ(s.replicas(), "0:4");

  s.pass(1min);
  s.end(0);
  EXPECT_EQ(s.replicas(), "1:5");
  EXPECT_EQ(s.serving().revision, 1);
}

TEST(Rollout, AFixedPortIsFreedFirst) {
  Service s(2, "port: 8000");
  s.answer(0);

  s.roll("env: {A: b}");
  EXPECT_EQ(s.replicas(), "0:1-");
  s.retire(0);

  EXPECT_EQ(s.replicas(), "0:2");
  EXPECT_EQ(s.stored().replicas.at(0).port, 8000);
}

TEST(Rollout, AtZeroOneReplicaIsTriedWhileARequestWakesTheOld) {
  Service s(2, "minReplicas: 0, initialReplicas: 0");
  s.roll("env: {A: b}");
  s.exit({s.id, 0}, 127, Reason::LaunchFailure);
  EXPECT_EQ(s.get(s.id).reason, Reason::ScaledToZero);

  s.roll("env: {A: c}");
  s.scale(1);
  EXPECT_EQ(s.replicas(), "0:4 1:3");
  s.answer(0);
  s.end(1);
  EXPECT_EQ(s.serving().revision, 4);
}

TEST(Rollout, WhatNeverServedOrIsStoppedTakesTheNewRevisionAtOnce) {
  Service s(2, "");
  s.exit({s.id, 0}, 1);
  s.roll("env: {A: b}");
  EXPECT_EQ(s.replicas(), "0:2");

  s.answer(0);
  s.roll("env: {A: c}");
  s.stop({s.id});
  s.end(0);
  s.end(1);
  must(s.resume({s.id}));
  EXPECT_THAT(s.replicas(), testing::MatchesRegex("[01]:3"));
}

}  // namespace
}  // namespace drover::control
