#include "scheduler/scenario.h"

namespace drover::scheduler {
namespace {

TEST(Pace, AJobDeepInALongQueueStartsAndThenTheSchedulerRests) {
  Scenario s({node(1)});
  const std::int64_t first = s.submit(batch(0, 64));
  for (int count = 1; count <= 4000; ++count) s.add(batch(2).within(count * 1min));
  const std::int64_t last = s.submit(batch(1));
  s.finish(first);

  EXPECT_TRUE(s.runs(last));
  EXPECT_FALSE(s.scheduler.next_wake());
}

TEST(Pace, AnArrivalAtTheEndOfALongQueueStartsInTheFirstPass) {
  Scenario s({node(1)});
  for (int count = 1; count <= 4000; ++count) s.add(batch(2).within(count * 1min));
  s.decide();
  s.add(batch(1));

  EXPECT_EQ(s.scheduler.decide().starts.size(), 1);
}

TEST(Pace, VainSearchesForVictimsDoNotKeepOthersFromReclaiming) {
  Scenario s({node(8, 400)}, "projects: [{name: a, quota: {gpus: 100, cpus: 1000}}, {name: b}]");
  s.submit(batch(1).of("b"));
  s.submit(training(0).of("b"), 399);
  for (int user = 0; user < 60; ++user) {
    s.add(batch(8, 70 - user).of("a").by(std::to_string(user)));
  }
  const std::int64_t last = s.submit(batch(0).of("a"));
  s.let_all_leave();

  EXPECT_TRUE(s.runs(last));
}

}  // namespace
}  // namespace drover::scheduler
