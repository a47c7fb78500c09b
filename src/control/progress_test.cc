#include "control/scenario.h"

namespace drover::control {
namespace {

using Kind = Scenario::Kind;
using testing::ElementsAre;

void fail_and_hold(Scenario& s, std::int64_t id, Duration length = 1h) {
  s.observe({id}, {.kind = Kind::debugging,
                   .message = "The command exited with code 3",
                   .started_at = s.now,
                   .until = s.now + length,
                   .exit_code = 3,
                   .reason = Reason::NonZeroExit});
}

TEST(SetUp, IsNoRunTimeUnlessItsEngineSaysSo) {
  Scenario s(2);
  const auto local = s.submit();
  const auto on_cluster = s.submit();
  const TimePoint began = s.now;
  s.observe({local}, {.kind = Kind::preparing, .message = "Pulling"});
  s.observe({on_cluster}, {.kind = Kind::preparing, .message = "Pulling", .started_at = began});
  EXPECT_EQ(s.get(on_cluster).phase, Phase::Initializing);
  EXPECT_EQ(s.get(local).message, "Pulling");

  s.pass(1min);
  s.observe({local}, {.started_at = s.now});
  s.observe({on_cluster}, {.started_at = began});

  EXPECT_EQ(s.get(local).run_time_at(s.now), 0s);
  EXPECT_EQ(s.get(on_cluster).run_time_at(s.now), 1min);
  EXPECT_EQ(s.get(on_cluster).phase, Phase::Running);
  EXPECT_EQ(s.get(on_cluster).since, s.now);
}

TEST(SetUp, BeginsWhenAnEngineHasPlacedWhatWaitedInItsQueue) {
  Scenario s;
  const auto id = s.submit();
  s.observe({id}, {.kind = Kind::queued, .message = "No node", .reason = Reason::EngineQueue});
  EXPECT_EQ(s.get(id).phase, Phase::Pending);

  s.observe({id},
            {.kind = Kind::preparing, .message = "Pulling", .room = s.run({id}).placements()});

  EXPECT_EQ(s.get(id).phase, Phase::Initializing);
  EXPECT_EQ(s.get(id).message, "Pulling");
  EXPECT_FALSE(s.get(id).started_at);
}

TEST(Degraded, FollowsItsEngineAndIsEnteredOnceForEachReason) {
  Scenario s;
  const auto id = s.submit();
  const auto ail = [&](Reason reason, const char* message) {
    s.observe({id}, {.message = message, .started_at = s.now, .reason = reason});
  };
  ail(Reason::Unready, "Pod 0");
  s.restart_server();
  ail(Reason::Unready, "Pod 1");
  EXPECT_EQ(s.get(id).message, "Pod 1");
  ail(Reason::PodsMissing, "A node is silent");
  EXPECT_EQ(s.get(id).reason, Reason::PodsMissing);

  s.observe({id}, {.started_at = s.now});

  EXPECT_FALSE(s.get(id).reason);
  EXPECT_THAT(s.history(id), ElementsAre("Creating", "Pending", "Initializing", "Running",
                                         "Degraded", "Degraded", "Running"));
}

TEST(EngineEvent, ChangesNothingButTheListOfEvents) {
  Scenario s;
  const auto id = s.submit();
  const Workload before = s.get(id);

  s.observe({id}, {.kind = Kind::event, .message = "Pulling it", .event = "Pulling"});

  EXPECT_EQ(s.get(id).message, before.message);
  EXPECT_EQ(s.get(id).phase, before.phase);
  EXPECT_EQ(s.get(id).event_count, before.event_count + 1);
}

TEST(Hold, EndsAsTheFailureThoughItsEngineCallsThatCancelled) {
  Scenario s;
  const auto id = s.submit();
  fail_and_hold(s, id);
  s.restart_server();
  fail_and_hold(s, id);

  s.stop({id});
  s.exit({id}, 143, Reason::Cancelled);

  EXPECT_EQ(s.get(id).exit_code, 3);
  EXPECT_EQ(s.get(id).reason, Reason::NonZeroExit);
  EXPECT_THAT(s.history(id), ElementsAre("Creating", "Pending", "Initializing", "Running",
                                         "Debugging", "Stopping", "Failed"));
}

TEST(Hold, DoesNotTurnAStopIntoAFailure) {
  Scenario s;
  const auto id = s.submit();
  s.stop({id});

  fail_and_hold(s, id);
  s.exit({id}, 143, Reason::Cancelled);

  EXPECT_EQ(s.get(id).phase, Phase::Stopped);
}

TEST(Hold, IsShownToEndWithTheTimeLimit) {
  Scenario s;
  const auto id = s.submit("timeLimit: 10m");

  fail_and_hold(s, id);

  EXPECT_EQ(s.run({id}).held->until, s.now + 10min);
}

TEST(Hold, IsForgottenByTheNextAttempt) {
  Scenario s;
  const auto id = s.submit();
  fail_and_hold(s, id);
  s.exit({id}, 3);

  must(s.resume({id}));
  s.exit({id});

  EXPECT_EQ(s.get(id).phase, Phase::Completed);
}

}  // namespace
}  // namespace drover::control
