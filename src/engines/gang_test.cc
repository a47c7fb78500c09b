#include "engines/gang.h"

#include "base/testing.h"

namespace drover::engines {
namespace {

using Kind = Observation::Kind;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr TimePoint start{100s};

Observation running() {
  return {.started_at = start};
}

Observation ended(Duration after, int code, std::optional<Reason> reason = {}) {
  if (code != 0 && !reason) reason = Reason::NonZeroExit;
  return {.kind = Kind::exited,
          .started_at = start,
          .finished_at = start + after,
          .exit_code = code,
          .reason = reason};
}

Gang gang_of(std::initializer_list<bool> works, bool has_started = false) {
  Gang gang("key", works.size(), has_started);
  std::vector<Gang::Seat> seats;
  for (const bool each : works) seats.push_back({"host", each ? Duty::works : Duty::serves});
  gang.seat(seats);
  return gang;
}

TEST(Gang, HasStartedOnlyWhenEveryPodHas) {
  Gang gang = gang_of({true, true});
  EXPECT_FALSE(gang.hear(0, running()).report);
  EXPECT_EQ(gang.hear(1, running()).report->kind, Kind::started);
}

TEST(Gang, ReportsTheEarliestFailureWhicheverIsHeardFirst) {
  Gang gang = gang_of({true, true, true});
  EXPECT_THAT(gang.hear(0, ended(5s, 1)).to_stop, ElementsAre(1, 2));
  gang.hear(1, ended(4s, 7));
  const Observation whole = *gang.hear(2, ended(9s, 143, Reason::Cancelled)).report;

  EXPECT_EQ(whole.exit_code, 7);
  EXPECT_TRUE(whole.pods[1].failed_first);
  EXPECT_EQ(whole.finished_at, start + 9s);
}

TEST(Gang, EndsWithItsWorkAndNotWithItsHelpers) {
  Gang gang = gang_of({true, false});
  EXPECT_THAT(gang.hear(0, ended(5s, 0)).to_stop, ElementsAre(1));
  const Observation whole = *gang.hear(1, ended(1h, 1)).report;

  EXPECT_EQ(whole.reason, std::nullopt);
  EXPECT_EQ(whole.finished_at, start + 5s);
}

TEST(Gang, LastsForAsLongAsAHelperTakesToStop) {
  Gang gang = gang_of({true, false});
  gang.hear(0, ended(5s, 0));
  Observation helper = ended(1h + 30s, 137, Reason::Cancelled);
  helper.stopped_at = start + 1h;

  EXPECT_EQ(gang.hear(1, helper).report->finished_at, start + 35s);
}

TEST(Gang, LetsTheWorkUseItsGracePeriodAfterAHelpersTimeLimit) {
  Gang gang = gang_of({true, false});
  EXPECT_THAT(gang.hear(1, ended(60s, 0, Reason::TimeLimit)).to_stop, IsEmpty());
  EXPECT_EQ(gang.hear(0, ended(70s, 143, Reason::TimeLimit)).report->reason, Reason::TimeLimit);
}

TEST(Gang, DoesNotTakeAFailureDuringAStopForItsCause) {
  Gang gang = gang_of({true, true});
  gang.stop();
  gang.hear(0, ended(1s, 1));
  EXPECT_EQ(gang.hear(1, ended(2s, 143, Reason::Cancelled)).report->reason, Reason::Cancelled);
}

TEST(Gang, StartsOnlyWhatAnEarlierServerDidNot) {
  Gang gang = gang_of({true, true});
  gang.hear(1, running());
  const Observation whole = *gang.hear(0, {.kind = Kind::absent}).report;

  EXPECT_EQ(whole.kind, Kind::absent);
  EXPECT_EQ(whole.started_at, std::nullopt);
  EXPECT_THAT(gang.take_unstarted(), ElementsAre(0));
}

TEST(Gang, StartsNothingMoreAfterAFailure) {
  Gang gang = gang_of({true, true});
  gang.hear(0, {.kind = Kind::absent});

  EXPECT_EQ(gang.hear(1, ended(1s, 3)).report->exit_code, 3);
  EXPECT_THAT(gang.take_unstarted(), IsEmpty());
}

TEST(Gang, NeverStartsAgainAPodThatHasVanished) {
  Gang gang = gang_of({true, true}, true);
  gang.hear(0, running());

  EXPECT_THAT(gang.hear(1, {.kind = Kind::absent}).to_stop, ElementsAre(0));
  EXPECT_EQ(gang.hear(0, ended(1s, 143, Reason::Cancelled)).report->reason, Reason::NodeFailure);
}

}  // namespace
}  // namespace drover::engines
