#include <set>

#include "control/scenario.h"
#include "model/serving.h"

namespace drover::control {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

std::string replicas(int count) {
  return formatted("type: inference\nserving: {{minReplicas: {}}}", count);
}

void start_replica(Scenario& s, Target replica) {
  s.observe(replica, {.started_at = s.now});
}

TEST(Replicas, TheWorkloadIsDegradedWhileOneIsMissing) {
  Scenario s(2);
  const auto id = s.submit(replicas(2));
  start_replica(s, {id, 0});
  start_replica(s, {id, 1});
  s.exit({id, 1}, 0);
  EXPECT_EQ(s.get(id).reason, Reason::PodsMissing);

  s.restart_server();
  s.pass(1s);
  start_replica(s, {id, 1});

  EXPECT_THAT(s.history(id),
              ElementsAre("Creating", "Pending", "Initializing", "Running", "Degraded", "Running"));
  EXPECT_EQ(s.submit(), id + 1);
}

TEST(Replicas, TheBackOffGrowsWithoutEndAndIsForgottenAfterAGoodSpell) {
  Scenario s;
  const auto id = s.submit(replicas(1));
  const auto crash_after = [&](Duration spell) {
    start_replica(s, {id});
    s.pass(spell);
    s.exit({id}, 1);
    const Duration delay = s.run({id}).not_before.value_or(s.now) - s.now;
    s.pass(delay);
    return delay;
  };

  EXPECT_EQ(crash_after(1s), 1s);
  EXPECT_EQ(crash_after(1s), 2s);
  for (int i = 0; i < 110; ++i) crash_after(1s);
  EXPECT_EQ(crash_after(9min), 5min);
  EXPECT_EQ(crash_after(10min), 1s);

  s.exit({id}, 1);
  must(s.restart({id}));
  EXPECT_EQ(s.get(id).phase, Phase::Initializing);
}

TEST(Replicas, OnlyWhatNeverLaunchedEndsAsFailed) {
  Scenario s(2);
  const auto unknown = s.submit(replicas(1));
  const auto proven = s.submit(replicas(1));
  s.exit({proven}, 1);
  s.pass(1s);

  s.exit({unknown}, 127, Reason::LaunchFailure);
  s.exit({proven}, 127, Reason::LaunchFailure);

  EXPECT_EQ(s.get(unknown).phase, Phase::Failed);
  EXPECT_EQ(s.get(unknown).reason, Reason::LaunchFailure);
  EXPECT_EQ(s.get(proven).reason, Reason::BackOff);
}

TEST(Replicas, ScalingNeverStartsAnAttemptTwiceOrASpareReplica) {
  Scenario s(4);
  const auto id = s.submit(replicas(3));
  must(s.update(id, replicas(1), true));
  s.exit({id, 2}, 143, Reason::Cancelled);
  must(s.update(id, replicas(4), true));  // Replica 1 is still stopping.
  s.exit({id, 1}, 143, Reason::Cancelled);
  EXPECT_EQ(s.get(id).runs.running, 4);
  EXPECT_EQ(s.get(id).runs.total, 5);

  s.stop({id});
  for (const int position : {0, 2, 3, 4}) s.exit({id, position}, 143, Reason::Cancelled);
  must(s.update(id, replicas(5), true));
  EXPECT_EQ(s.get(id).phase, Phase::Stopped);
  must(s.update(id, replicas(2), true));
  s.restart_server();
  must(s.resume({id}));

  EXPECT_EQ(to_json(counts_shown(s.get(id))), to_json(RunCounts{.total = 2, .running = 2}));
  std::set<std::string> keys;
  for (const StartPod& start : s.taken<StartPod>()) keys.insert(start.request.key);
  EXPECT_THAT(keys, SizeIs(8));
  EXPECT_THAT(s.taken<StartPod>(), SizeIs(8));
}

TEST(Replicas, DeletingOneThatBacksOffEndsItForGood) {
  Scenario s;
  const auto id = s.submit(replicas(1));
  s.exit({id}, 1);
  s.remove(id);
  s.pass(1h);
  s.finish_deletion(id);

  EXPECT_THAT(s.taken<StartPod>(), SizeIs(1));
  EXPECT_THAT(s.taken<ClearFiles>(), SizeIs(1));
  EXPECT_EQ(s.get(id).phase, Phase::Stopped);
}

}  // namespace
}  // namespace drover::control
