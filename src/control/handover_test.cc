#include "billing/funding.h"
#include "control/scenario.h"

namespace drover::control {
namespace {

using Kind = Scenario::Kind;

/// A shared pool, at one credit for an hour of a GPU.
class SharedPool : public testing::Test {
 protected:
  SharedPool() {
    s.config.pools = {{.name = "hpc",
                       .engine = EngineKind::slurm,
                       .price = {.gpu_hour = credits(1)},
                       .work_dir = "/shared"}};
    s.restart_server();
    grant();
  }

  void grant() {
    must(s.change([&](State& state) {
      return state.post({.from = std::string(issued_account),
                         .to = wallet_account("default"),
                         .amount = credits(100),
                         .project = "default"});
    }));
  }

  static Money credits(std::int64_t count) { return {count * million}; }

  static std::vector<Placement> room(int gpus) { return {{"hpc", "n1", {whole(gpus), whole(1)}}}; }

  /// The run begins now, and an hour later it has ended in that way.
  void run_an_hour(std::int64_t id, engines::Observation end) {
    const TimePoint start = s.now;
    s.observe({id}, {.started_at = start, .restarts = end.restarts, .room = room(1)});
    s.pass(1h);
    end.kind = Kind::exited;
    end.started_at = start;
    end.finished_at = s.now;
    end.did_work = true;
    s.observe({id}, end);
  }

  std::int64_t adopt(const std::string& engine_id) {
    const std::int64_t id = s.state().next_id();
    must(s.change([&](State& state) -> Result<Accepted> {
      state.adopt({.engine_id = engine_id, .submitted_at = s.now, .room = room(1)}, "bob", "uuid");
      return Accepted{};
    }));
    return id;
  }

  Scenario s;
};

TEST_F(SharedPool, IsPendingWithTheEnginesReasonAndEstimate) {
  const auto id = s.submit();
  s.observe({id}, {.kind = Kind::queued,
                   .message = "behind others",
                   .expected_start = s.now + 2h,
                   .reason = Reason::Priority});
  s.restart_server();

  EXPECT_EQ(s.get(id).phase, Phase::Pending);
  const Explanation why = s.state().explain({id}).at(id);
  EXPECT_EQ(why.reason, Reason::Priority);
  EXPECT_EQ(why.expected_start, s.now + 2h);
  EXPECT_EQ(s.taken<StartPod>().size(), 1);
  EXPECT_EQ(s.state().pods().size(), 1);
}

TEST_F(SharedPool, IsReleasedOnlyWithItsIdInTheSameCommit) {
  const auto id = s.submit();
  EXPECT_TRUE(s.taken<ReleasePod>().empty());
  s.observe({id}, {.kind = Kind::accepted, .engine_id = "70"});

  EXPECT_EQ(s.run({id}).engine_id, "70");
  EXPECT_EQ(s.taken<ReleasePod>().size(), 1);
}

TEST_F(SharedPool, StopsOnlyWhenTheEngineConfirms) {
  const auto id = s.submit();
  s.stop({id});
  EXPECT_EQ(s.get(id).phase, Phase::Stopping);
  s.observe({id}, {.kind = Kind::accepted, .engine_id = "70"});
  EXPECT_TRUE(s.taken<ReleasePod>().empty());

  s.observe({id}, {.kind = Kind::exited, .finished_at = s.now, .reason = Reason::Cancelled});
  EXPECT_EQ(s.get(id).phase, Phase::Stopped);
  EXPECT_EQ(s.get(id).cost, Money{});
}

TEST_F(SharedPool, AHugeArrayHasFewRunsWaitingInTheEngine) {
  const auto id = s.submit("array: 1-100000");
  EXPECT_EQ(s.taken<StartPod>().size(), 64);
  s.observe({id, 0}, {.started_at = s.now});

  EXPECT_EQ(s.taken<StartPod>().size(), 65);
  EXPECT_EQ(s.get(id).runs.running, 1);
}

TEST_F(SharedPool, RunsThatWaitThereCountAgainstAnArraysLimit) {
  s.submit("array: 1-9%2");
  s.pass(1s);

  EXPECT_EQ(s.taken<StartPod>().size(), 2);
}

TEST_F(SharedPool, IsChargedForWhatItWasGivenFromWhenItStarted) {
  const auto id = s.submit("resources: {gpus: 1}");
  s.pass(5h);
  s.observe({id}, {.started_at = s.now, .room = room(4)});
  s.pass(1h);
  s.exit({id});

  EXPECT_EQ(s.get(id).cost, credits(4));
  EXPECT_EQ(s.get(id).pending_time, 5h);
}

TEST_F(SharedPool, EachRunOfARequeuedJobIsAnAttemptAndIsChargedOnce) {
  const auto id = s.submit("resources: {gpus: 1}");
  const engines::Observation lost{.reason = Reason::NodeFailure, .is_requeued = true};
  run_an_hour(id, lost);
  EXPECT_EQ(s.get(id).phase, Phase::Pending);
  EXPECT_EQ(s.get(id).reason, Reason::Requeued);

  s.restart_server();
  run_an_hour(id, lost);  // The engine repeats itself.
  run_an_hour(id, {.restarts = 1, .exit_code = 0});

  EXPECT_EQ(s.get(id).phase, Phase::Completed);
  EXPECT_EQ(s.get(id).attempt, 2);
  EXPECT_EQ(s.get(id).cost, credits(2));
  EXPECT_EQ(s.taken<StartPod>().size(), 1);
}

TEST_F(SharedPool, AJobCancelledDuringItsRequeueIsNotChargedAgainForItsLastRun) {
  const auto id = s.submit("resources: {gpus: 1}");
  const TimePoint start = s.now;
  run_an_hour(id, {.reason = Reason::Requeued, .is_requeued = true});
  s.restart_server();
  s.observe({id}, {.kind = Kind::exited,
                   .started_at = start,
                   .restarts = 1,
                   .finished_at = s.now,
                   .reason = Reason::Cancelled,
                   .did_work = true});

  EXPECT_EQ(s.get(id).phase, Phase::Stopped);
  EXPECT_EQ(s.get(id).cost, credits(1));
}

TEST_F(SharedPool, NothingIsStoppedForWhatARunThatMayHaveEndedWouldHaveCost) {
  const auto unknown = s.submit("resources: {gpus: 8}");
  const auto other = s.submit("resources: {gpus: 1}");
  const TimePoint start = s.now;
  for (const auto id : {unknown, other}) s.observe({id}, {.started_at = start});
  s.observe({unknown}, {.kind = Kind::unreachable, .message = "no answer"});
  s.pass(20h);
  s.restart_server();
  s.pass(1h);
  s.observe({other}, {.started_at = start});
  EXPECT_EQ(s.get(other).phase, Phase::Running);

  s.observe({unknown}, {.started_at = start});
  EXPECT_EQ(s.get(other).reason, Reason::OutOfCredit);
}

TEST_F(SharedPool, WhatWaitsInTheEngineIsTakenBackWhenTheCreditEnds) {
  const auto spender = s.submit("resources: {gpus: 1}");
  const auto waiting = s.submit("resources: {gpus: 1}");
  s.observe({spender}, {.started_at = s.now});
  s.pass(101h);
  EXPECT_EQ(s.taken<WithdrawPod>().size(), 1);
  s.observe({waiting}, {.kind = Kind::exited, .finished_at = s.now, .reason = Reason::Cancelled});
  EXPECT_EQ(s.state().explain({waiting}).at(waiting).reason, Reason::OutOfCredit);
  EXPECT_EQ(s.taken<StartPod>().size(), 2);

  grant();
  EXPECT_EQ(s.taken<StartPod>().size(), 3);
}

TEST_F(SharedPool, AHoldLeavesAloneWhatHasStartedMeanwhile) {
  const auto waiting = s.submit();
  const auto finished = s.submit();
  for (const auto id : {waiting, finished}) {
    must(s.change([&](State& state) { return state.hold({id}, "ann"); }));
  }
  s.restart_server();
  EXPECT_TRUE(s.state().pods().at(0).withdrawing);
  s.observe({waiting}, {.kind = Kind::exited, .finished_at = s.now, .reason = Reason::Cancelled});
  s.exit({finished});

  EXPECT_TRUE(s.taken<StopPod>().empty());
  EXPECT_EQ(s.get(waiting).phase, Phase::Stopped);
  EXPECT_EQ(s.get(waiting).reason, Reason::Held);
  EXPECT_EQ(s.get(finished).phase, Phase::Completed);
}

TEST_F(SharedPool, OnlyPreemptibleWorkIsSubmittedAgainAfterTheEnginePreempts) {
  const auto firm = s.submit();
  const auto yielding = s.submit("preemptible: true");
  run_an_hour(firm, {.reason = Reason::Preempted});
  run_an_hour(yielding, {.reason = Reason::Preempted});

  EXPECT_EQ(s.get(firm).phase, Phase::Failed);
  EXPECT_EQ(s.get(yielding).phase, Phase::Pending);
  EXPECT_EQ(s.taken<StartPod>().back().request.attempt, 2);
}

TEST_F(SharedPool, ASuspendedJobIsDegradedUntilItGoesOn) {
  const auto id = s.submit();
  s.observe({id}, {.started_at = s.now, .reason = Reason::Suspended});
  EXPECT_EQ(s.get(id).phase, Phase::Degraded);
  s.observe({id}, {.started_at = s.now});

  EXPECT_EQ(s.get(id).phase, Phase::Running);
}

TEST_F(SharedPool, AnExternalJobIsListedOnceAndNeitherStartedNorCharged) {
  const auto id = adopt("70");
  s.restart_server();
  adopt("70");
  EXPECT_EQ(s.state().next_id(), id + 1);
  run_an_hour(id, {.exit_code = 0});

  EXPECT_TRUE(s.get(id).external);
  EXPECT_EQ(s.get(id).phase, Phase::Completed);
  EXPECT_EQ(s.get(id).cost, Money{});
  EXPECT_TRUE(s.taken<StartPod>().empty());
}

}  // namespace
}  // namespace drover::control
