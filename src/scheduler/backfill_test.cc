#include "scheduler/scenario.h"

namespace drover::scheduler {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Order, IsByPriorityThenAge) {
  Scenario s({node(0, 3)});
  s.add(batch(0).at(Priority::low));
  s.add(batch(0).within(1h));
  s.add(batch(0));
  s.submit(batch(0).at(Priority::high));

  EXPECT_THAT(s.starts, ElementsAre(4, 2, 3));
}

TEST(Order, WorkThatIsPredictedShortGoesBeforeLong) {
  Scenario s({node(1)});
  for (const auto& [user, length] :
       {std::pair<std::string, Duration>{"slow", 5h}, {"quick", 5min}}) {
    const auto id = s.submit(batch(1).by(user));
    s.pass(length);
    s.finish(id);
  }
  s.pass(std::chrono::days(365));  // Their use fades; what is known of their run times does not.
  const auto blocker = s.submit(batch(1));
  s.submit(batch(1).by("slow"));
  s.pass(1h);
  const auto quick = s.submit(batch(1).by("quick"));
  s.finish(blocker);

  EXPECT_THAT(s.running(), ElementsAre(quick));
}

TEST(Order, ANewcomerGoesAheadOfAFloodFromAnotherUser) {
  for (const Duration age : {Duration(3s), Duration(1h), Duration(24h)}) {
    Scenario s({node(1)});
    s.submit(batch(1), 200);
    s.pass(age);
    const auto late = s.submit(batch(1).by("bob"));
    s.finish(1);

    EXPECT_THAT(s.running(), ElementsAre(late));
  }
}

TEST(Order, UsersWhoArriveTogetherTakeTurns) {
  Scenario s({node(4)});
  s.add(batch(1), 4);
  s.submit(batch(1).by("bob"), 4);

  EXPECT_THAT(s.starts, ElementsAre(1, 5, 2, 6));
}

TEST(Order, RecentUseOutlastsARestart) {
  Scenario before({node(1)});
  before.submit(batch(1));
  before.pass(1h);
  before.finish(1);
  Scenario s({node(1)});
  s.pass(2h);
  for (const Habit& habit : before.scheduler.take_changed_habits()) s.scheduler.remember(habit);
  s.add(batch(1));

  EXPECT_TRUE(s.runs(s.submit(batch(1).by("bob"))));
}

TEST(Backfill, StartsOnlyWhatEndsBeforeTheReservation) {
  Scenario s({node(8)});
  s.submit(batch(4).within(1h));
  const auto large = s.submit(batch(8));
  const auto too_long = s.submit(batch(1).within(61min));
  const auto endless = s.submit(batch(1));
  const auto brief = s.submit(batch(1).within(1h));

  EXPECT_THAT(s.running(), ElementsAre(1, brief));
  EXPECT_EQ(s.scheduler.reserved_start(large), s.now + 1h);
  EXPECT_EQ(s.why<Behind>(too_long).job, large);
  EXPECT_EQ(s.why<Behind>(endless).kept_from, s.now + 1h);
}

TEST(Backfill, LongWorkMayUseWhatTheReservationLeavesSpare) {
  Scenario s({node(8)});
  s.submit(batch(4).within(1h));
  s.submit(batch(6));
  s.submit(batch(1), 3);

  EXPECT_THAT(s.running(), ElementsAre(1, 3, 4));
}

TEST(Backfill, WorkWithoutGpusPassesWorkThatWaitsForThem) {
  Scenario s({node(1, 3)});
  s.submit(batch(1), 2);
  s.submit(batch(0), 2);

  EXPECT_THAT(s.running(), ElementsAre(1, 3));
}

/// Each small run lasts eight minutes, and another arrives every minute.
Duration wait_among_small_work(Scenario& s, const Job& small, const Job& large) {
  std::map<std::int64_t, TimePoint> ends;
  std::int64_t id = 0;
  for (int minute = 0; minute < 3 * 24 * 60; ++minute) {
    if (minute == 8) id = s.submit(large);
    s.submit(small);
    for (const std::int64_t other : s.running()) {
      if (other != id && ends.try_emplace(other, s.now + 7min).first->second <= s.now)
        s.finish(other);
    }
    if (s.runs(id)) return s.now - s.job(id).since;
    s.pass(1min);
  }
  return Duration::max();
}

TEST(Backfill, AStreamOfSmallWorkDoesNotStarveLarge) {
  for (const Job& small : {batch(1), batch(1).within(10min), batch(1).share(500)}) {
    Scenario s({node(8)});

    EXPECT_LE(wait_among_small_work(s, small, batch(8).by("bob")), 20min);
  }
}

TEST(Backfill, AReservationThatIsNearHoldsAlsoForWorkThatIsPredictedLong) {
  for (const Job& small : {batch(1), batch(1).within(10min)}) {
    Scenario s({node(8)});
    s.submit(batch(1).by("bob"));
    s.pass(5h);
    s.finish(1);

    EXPECT_LE(wait_among_small_work(s, small, batch(8).by("bob").within(20h)), 20min);
  }
}

TEST(Backfill, OneThatIsFarSaysUntilWhenItMayBePutOff) {
  Scenario s({node(8)});
  s.submit(batch(1));
  s.pass(5h);
  s.finish(1);
  s.submit(batch(1).within(9h));

  EXPECT_GE(s.scheduler.passable_until(s.submit(batch(8))), s.now + 24h);
}

TEST(Backfill, WakesWhenWorkThatWasHeldUpMayGetBy) {
  Scenario s({node(8)});
  s.submit(batch(6));
  s.submit(batch(8));
  const auto brief = s.submit(batch(1).within(1h));
  ASSERT_EQ(s.scheduler.next_wake(), s.now + 1h);

  s.pass(1h);
  EXPECT_TRUE(s.runs(brief));
}

TEST(Backfill, NorDoesItStarveAGang) {
  Scenario s({node(4, 8, "a"), node(4, 8, "b"), node(4, 8, "c")}, "{}",
             "pools: [{name: default, placement: {gpu: spread}}]");

  EXPECT_LE(wait_among_small_work(s, batch(1), batch(4).pods(2).by("bob")), 20min);
}

TEST(Backfill, NorLargeWorkUnderAQuotaOrALicenceCount) {
  Scenario quota({node(64)}, "projects: [{name: default, quota: {gpus: 8}}]");
  Scenario licensed({node(64)}, "{}", "licenses: {fluent: 8}");

  EXPECT_LE(wait_among_small_work(quota, batch(1), batch(8).by("bob")), 20min);
  EXPECT_LE(wait_among_small_work(licensed, batch(1).licenses({{"fluent", 1}}),
                                  batch(1).licenses({{"fluent", 8}}).by("bob")),
            20min);
}

TEST(Backfill, NorWorkOfAProjectThatIsAlwaysAboveItsShare) {
  for (Work large : {batch(8), training(8)}) {
    Scenario s({node(9)}, "projects: [{name: default, weight: 100}, {name: b, weight: 1}]");
    s.submit(batch(1).of("b"));

    EXPECT_LE(wait_among_small_work(s, batch(1), large.of("b")), 25h);
    s.submit(batch(1));
    EXPECT_THAT(s.evicted, IsEmpty());
  }
}

TEST(Backfill, RoomBehindARunWithNoLimitIsLentForAsLongAsThatHasRun) {
  Scenario s({node(8)});
  s.submit(batch(1));
  s.pass(5h);
  const auto large = s.submit(batch(8));
  s.submit(batch(1).within(6h));
  const auto brief = s.submit(batch(1).within(4h));

  EXPECT_THAT(s.running(), ElementsAre(1, brief));
  EXPECT_EQ(s.scheduler.reserved_start(large), std::nullopt);
}

TEST(Forecast, GoesByTimeLimitsAndThenByHistory) {
  Scenario s({node(1)});
  s.submit(batch(1).within(4h), 4);
  EXPECT_EQ(s.expected_wait(3), 8h);

  s.pass(1h);
  s.finish(1);
  EXPECT_EQ(s.expected_wait(4), 2h);
}

TEST(Forecast, APredictionNeverEndsARun) {
  Scenario s({node(1)});
  s.submit(training(1).within(4h), 3);
  s.pass(1min);
  s.finish(1);
  s.pass(1h);

  EXPECT_THAT(s.evicted, IsEmpty());
  EXPECT_EQ(s.expected_wait(3), 3h);
}

TEST(Forecast, MakesNothingUp) {
  Scenario s({node(1)});

  EXPECT_EQ(s.expected_wait(s.submit(batch(1), 2)), std::nullopt);
}

const std::string night = "queues: [{name: night, window: '22:00-06:00', timeZone: UTC";

TEST(Window, WorkWaitsForItAndHoldsUpNothing) {
  Scenario s({node(2)}, "{}", night + "}]");
  s.submit(training(2).in("night").at(Priority::high));
  EXPECT_EQ(s.why<Closed>(1).opens_at, s.now + 10h);
  EXPECT_EQ(s.scheduler.next_wake(), s.now + 10h);
  EXPECT_EQ(s.expected_wait(1), 10h);
  s.finish(s.submit(batch(1)));

  s.pass(10h);
  s.pass(9h);
  EXPECT_THAT(s.running(), ElementsAre(1));
  EXPECT_THAT(s.evicted, IsEmpty());
}

TEST(Window, ItsEndRequeuesPreemptibleWorkIfTheQueueSaysSo) {
  Scenario s({node(2)}, "{}", night + ", atWindowEnd: requeue}]");
  s.submit(training(1).in("night"));
  s.submit(batch(1).in("night"));
  s.pass(10h);
  s.pass(8h);
  s.let_all_leave();
  EXPECT_THAT(s.running(), ElementsAre(2));

  s.pass(16h);
  EXPECT_THAT(s.running(), ElementsAre(1, 2));
}

TEST(Queue, LimitsAUserAcrossProjects) {
  Scenario s({node(8)}, "{}", "queues: [{name: default, maxGpusPerUser: 3, maxJobsPerUser: 3}]");
  s.submit(batch(2).of("a"));
  EXPECT_EQ(s.why<Capped>(s.submit(batch(2).of("b"))).name.kind, CapName::Kind::user_gpus);
  EXPECT_EQ(s.why<Capped>(s.submit(batch(0), 3)).name.kind, CapName::Kind::user_runs);
  EXPECT_TRUE(s.runs(s.submit(batch(3).by("bob"))));
}

}  // namespace
}  // namespace drover::scheduler
