#include <random>

#include "control/scenario.h"

namespace drover::control {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using Kind = Scenario::Kind;

std::string after(std::int64_t id, std::string_view outcome) {
  return formatted("dependsOn: [{{workload: {}, outcome: {}}}]", id, outcome);
}

TEST(LifeCycle, RunsToItsEndAndLeavesMemory) {
  Scenario s;
  const auto id = s.submit();
  s.exit({id});

  EXPECT_THAT(s.history(id),
              ElementsAre("Creating", "Pending", "Initializing", "Running", "Completed"));
  EXPECT_THAT(s.taken<RemovePod>(), SizeIs(1));
  EXPECT_FALSE(s.state().has(id));
}

TEST(LifeCycle, ResourcesAreFreeOnlyOnceTheExitIsConfirmed) {
  Scenario s;
  const auto first = s.submit();
  const auto second = s.submit();
  s.stop({first});
  EXPECT_EQ(s.get(second).phase, Phase::Pending);

  s.exit({first}, 143, Reason::Cancelled);
  EXPECT_EQ(s.get(first).phase, Phase::Stopped);
  EXPECT_EQ(s.get(second).phase, Phase::Initializing);
}

TEST(LifeCycle, AStopThatComesTooLateDoesNotHideTheResult) {
  Scenario s;
  const auto id = s.submit("retries: 3");
  s.stop({id});
  s.exit({id}, 7);

  EXPECT_EQ(s.get(id).phase, Phase::Failed);
  EXPECT_EQ(s.get(id).exit_code, 7);
}

TEST(LifeCycle, OnlyAStartUsesUpAnAttempt) {
  Scenario s;
  const auto id = s.submit("hold: true");
  must(s.resume({id}));
  EXPECT_EQ(s.get(id).attempt, 1);

  s.exit({id}, 1);
  must(s.resume({id}));
  EXPECT_EQ(s.get(id).attempt, 2);
  EXPECT_EQ(s.get(id).exit_code, std::nullopt);
}

TEST(LifeCycle, RetriesBackOffAlsoAcrossARestart) {
  Scenario s;
  const auto id = s.submit("retries: 2");
  s.exit({id}, 1);
  s.pass(1s);
  s.exit({id}, 1);
  s.restart_server();
  s.pass(1999ms);
  EXPECT_EQ(s.state().explain({id}).at(id).reason, Reason::BackOff);

  s.pass(1ms);
  s.exit({id}, 3);
  EXPECT_EQ(s.get(id).phase, Phase::Failed);
  EXPECT_EQ(s.get(id).attempt, 3);
  EXPECT_EQ(s.get(id).pending_time, 3s);
}

TEST(LifeCycle, WhatCanNeverFitIsRefusedAndTakesNoId) {
  Scenario s;
  EXPECT_THAT(error_of(s.try_submit("resources: {gpus: 1}")), HasSubstr("1 GPU can never fit"));
  EXPECT_EQ(s.submit(), 1);
}

TEST(Recovery, APodThatNeverBeganIsStartedUnderTheSameKey) {
  Scenario s;
  const auto id = s.submit();
  s.restart_server();
  s.observe({id}, {.kind = Kind::absent});

  const auto starts = s.taken<StartPod>();
  ASSERT_THAT(starts, SizeIs(2));
  EXPECT_EQ(starts[0].request.key, starts[1].request.key);
}

TEST(Recovery, APodThatBeganIsNeverStartedAgain) {
  Scenario s;
  const auto id = s.submit();
  s.observe({id}, {.kind = Kind::started, .started_at = s.now});
  s.restart_server();
  s.observe({id}, {.kind = Kind::absent});

  EXPECT_THAT(s.taken<StartPod>(), SizeIs(1));
  EXPECT_EQ(s.get(id).reason, Reason::NodeFailure);
}

TEST(Recovery, AnOlderDatabaseStartsNothingByItself) {
  Scenario s;
  const auto starting = s.submit();
  const auto waiting = s.submit();
  must(s.store->mark_behind());
  s.restart_server();
  s.observe({starting},
            {.kind = Kind::exited, .finished_at = s.now, .reason = Reason::NodeFailure});

  EXPECT_EQ(s.get(starting).reason, Reason::Restored);
  EXPECT_EQ(s.get(waiting).reason, Reason::Restored);
  EXPECT_THAT(s.taken<StartPod>(), SizeIs(1));
}

TEST(Arrays, KeepToTheirLimitAndReserveABlockOfIds) {
  Scenario s(8);
  const auto id = s.submit("array: 1-1000000%3");
  s.exit({id, 1});

  EXPECT_EQ(s.get(id).runs.running, 3);
  EXPECT_EQ(s.get(id).runs.pending, 999'996);
  EXPECT_THAT(s.history(id), ElementsAre("Creating", "Pending", "Running"));
  EXPECT_EQ(s.submit(), id + 1'000'000);
}

TEST(Arrays, ResumeRunsOnlyWhatStoppedOrFailed) {
  Scenario s;
  const auto id = s.submit("array: 0-2");
  s.stop({id, 2});
  s.exit({id, 0});
  s.exit({id, 1}, 5);
  EXPECT_EQ(s.get(id).phase, Phase::Stopped);

  must(s.resume({id}));
  s.exit({id, 1});
  s.exit({id, 2});
  EXPECT_EQ(s.get(id).phase, Phase::Completed);
  EXPECT_THAT(s.taken<StartPod>(), SizeIs(4));
}

TEST(Arrays, FailWithTheHighestExitCodeOfTheirLatestAttempts) {
  Scenario s(2);
  const auto id = s.submit("array: 0-1");
  s.exit({id, 0}, 9);
  s.exit({id, 1}, 2);
  EXPECT_EQ(s.get(id).exit_code, 9);

  must(s.resume({id, 0}));
  s.exit({id, 0});
  EXPECT_EQ(s.get(id).exit_code, 2);
}

TEST(Dependencies, AFailureStopsTheWholeChainBehindIt) {
  Scenario s;
  const auto first = s.submit();
  const auto second = s.submit(after(first, "success"));
  const auto third = s.submit(after(second, "success"));
  const auto handler = s.submit(after(first, "failure"));
  s.restart_server();
  s.exit({first}, 1);

  EXPECT_EQ(s.get(second).reason, Reason::DependencyNeverSatisfied);
  EXPECT_EQ(s.get(third).reason, Reason::DependencyNeverSatisfied);
  EXPECT_EQ(s.get(handler).phase, Phase::Initializing);
}

TEST(Dependencies, OutlastAStopAndResume) {
  Scenario s;
  const auto first = s.submit();
  const auto second = s.submit(after(first, "success"));
  s.stop({first});
  s.exit({first}, 143, Reason::Cancelled);
  EXPECT_THAT(s.state().explain({second}).at(second).message, HasSubstr("which is stopped"));

  must(s.resume({first}));
  s.exit({first});
  EXPECT_EQ(s.get(second).phase, Phase::Initializing);
}

TEST(Dependencies, ResumingARunOfAnArrayStillWaitsForThem) {
  Scenario s(4);
  const auto first = s.submit();
  const auto array = s.submit("array: 0-1\n" + after(first, "success"));
  s.stop({array});
  must(s.resume({array, 1}));

  EXPECT_EQ(s.get(array).runs.running, 0);
  s.exit({first});
  EXPECT_EQ(s.get(array).runs.running, 1);
}

TEST(Dependencies, AnArrayWithHeldRunsHasNotEnded) {
  Scenario s;
  const auto array = s.submit("array: 0-3\nhold: true");
  const auto next = s.submit(after(array, "any"));
  must(s.resume({array, 1}));
  s.restart_server();
  s.exit({array, 1});

  EXPECT_EQ(s.get(array).reason, Reason::Held);
  EXPECT_EQ(s.get(next).phase, Phase::Pending);
}

TEST(Dependencies, AResumedSingletonWaitsItsTurn) {
  Scenario s(4);
  const auto first = s.submit("name: x\nsingleton: true");
  const auto second = s.submit("name: x\nsingleton: true");
  s.exit({first}, 1);
  must(s.resume({first}));
  EXPECT_EQ(s.get(first).phase, Phase::Pending);

  s.exit({second});
  EXPECT_EQ(s.get(first).phase, Phase::Initializing);
}

TEST(Deletion, RemovesFilesOnlyAfterThePodAndSurvivesARestart) {
  Scenario s;
  const auto id = s.submit();
  s.remove(id);
  EXPECT_THAT(s.taken<ClearFiles>(), SizeIs(0));

  s.exit({id}, 143, Reason::Cancelled);
  s.restart_server();
  EXPECT_THAT(s.taken<ClearFiles>(), SizeIs(2));
  s.finish_deletion(id);
  EXPECT_EQ(s.get(id).deleted_at, s.now);
  EXPECT_THAT(error_of(s.resume({id})), HasSubstr("has been deleted"));
}

/// Does one random thing to one of the workloads.
void act_at_random(Scenario& s, const std::vector<std::int64_t>& ids, std::mt19937& random) {
  const Workload workload = s.get(ids[random() % ids.size()]);
  const Target run{workload.id, static_cast<std::int64_t>(random()) % workload.run_count()};
  const Target target = workload.array && random() % 2 == 0 ? run : Target{workload.id};
  switch (random() % 12) {
    case 0: return s.stop(target);
    case 1: return (void)s.resume(target);
    case 2: return (void)s.restart(target);
    case 3: return s.restart_server();
    case 4: return s.pass(1s);
    case 5: return random() % 8 == 0 ? s.remove(workload.id) : s.finish_deletion(workload.id);
    case 6: return s.exit(run, 143, Reason::Cancelled);
    default: return s.exit(run, static_cast<int>(random() % 2));
  }
}

TEST(RandomUse, CountsAllocationsAndStartsStayTrue) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Scenario s(3);
    const std::vector ids{s.submit("retries: 1"), s.submit("array: 1-4%2\nretries: 1"),
                          s.submit("array: 1-3\n" + after(1, "any")),
                          s.submit(after(2, "success"))};
    for (int step = 0; step < 150; ++step) {
      act_at_random(s, ids, random);
      std::int64_t pods = 0;
      for (const std::int64_t id : ids) {
        const Workload workload = s.get(id);
        RunCounts seen{.total = workload.run_count()};
        for (std::int64_t position = 0; position < seen.total; ++position) {
          const Phase phase = s.run({id, position}).phase;
          seen.pending += phase == Phase::Pending ? 1 : 0;
          seen.running += has_pod(phase) ? 1 : 0;
          seen.completed += phase == Phase::Completed ? 1 : 0;
          seen.failed += phase == Phase::Failed ? 1 : 0;
          seen.stopped += phase == Phase::Stopped ? 1 : 0;
        }
        ASSERT_EQ(to_json(seen), to_json(workload.runs)) << "step " << step;
        pods += seen.running;
      }
      ASSERT_EQ(s.state().overview().pools[0].nodes[0].allocated.cpus, whole(pods));
    }
    std::set<std::string> keys;
    for (const StartPod& start : s.taken<StartPod>())
      EXPECT_TRUE(keys.insert(start.request.key).second);
  }
}

}  // namespace
}  // namespace drover::control
