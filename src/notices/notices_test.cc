#include <future>

#include "base/testing.h"
#include "notices/notice.h"
#include "notices/outbox.h"

namespace drover::notices {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Entries = std::vector<std::pair<Phase, std::string>>;

std::vector<std::string> kinds_in(const Entries& step, std::int64_t position = -1) {
  std::vector<store::EventRow> events;
  for (const auto& [phase, reason] : step) {
    events.push_back(
        {{.id = std::ssize(events) + 1, .phase = phase, .reason = reason}, 7, position});
  }
  std::vector<std::string> kinds;
  for (const Occasion& occasion : occasions_in(events)) kinds.push_back(name_of(occasion.kind));
  return kinds;
}

TEST(Occasions, AnEndThatIsQueuedAgainIsNoEnd) {
  EXPECT_THAT(kinds_in({{Phase::Failed, "NonZeroExit"}}), ElementsAre("failed"));
  EXPECT_THAT(kinds_in({{Phase::Failed, "NonZeroExit"}, {Phase::Pending, "BackOff"}}), IsEmpty());
  EXPECT_THAT(kinds_in({{Phase::Pending, "Pending"}, {Phase::Stopped, "Held"}}), IsEmpty());
  EXPECT_THAT(kinds_in({{Phase::Stopped, "OutOfCredit"}}), ElementsAre("ended"));
}

TEST(Occasions, OfAnArraysRunsOnlyPreemptionCounts) {
  EXPECT_THAT(kinds_in({{Phase::Running, "Running"}, {Phase::Failed, "TimeLimit"}}, 3), IsEmpty());
  EXPECT_THAT(kinds_in({{Phase::Pending, "WindowEnded"}}, 3), ElementsAre("preempted"));
}

TEST(Occasions, ARequeueByTheClusterIsAsAPreemption) {
  EXPECT_THAT(kinds_in({{Phase::Pending, "Requeued"}}), ElementsAre("preempted"));
  EXPECT_THAT(kinds_in({{Phase::Failed, "Preempted"}}), ElementsAre("failed"));
  EXPECT_THAT(kinds_in({{Phase::Stopped, "Lost"}}), ElementsAre("ended"));
  EXPECT_THAT(kinds_in({{Phase::Pending, "EngineQueue"}, {Phase::Degraded, "Suspended"}}),
              IsEmpty());
}

TEST(Outbox, GivesUpAfterItsLastDelay) {
  Outbox outbox("mail", 10, {1ms, 1ms});
  int tries = 0;
  outbox.add([&]() -> Result<> {
    ++tries;
    return fail(ErrorCode::Unavailable, "no route", "private detail");
  });
  while (outbox.problem().value_or("").find("1 dropped") == std::string::npos) {
    std::this_thread::yield();
  }
  EXPECT_EQ(tries, 3);
  EXPECT_THAT(*outbox.problem(), HasSubstr("no route"));
  EXPECT_THAT(*outbox.problem(), testing::Not(HasSubstr("private")));
}

TEST(Outbox, DropsWhatItHasNoRoomForWithoutWaiting) {
  std::promise<void> begun;
  std::promise<void> released;
  Outbox outbox("mail", 2, {});
  outbox.add([&]() -> Result<> {
    begun.set_value();
    released.get_future().wait();
    return {};
  });
  begun.get_future().wait();
  for (int i = 0; i < 5; ++i) outbox.add([] { return Result<>(); });
  EXPECT_THAT(outbox.problem().value_or(""), HasSubstr("3 dropped"));
  released.set_value();
}

}  // namespace
}  // namespace drover::notices
