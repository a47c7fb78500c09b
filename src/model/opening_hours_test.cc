#include "model/opening_hours.h"

#include <random>

#include "base/testing.h"

namespace drover {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

QueueConfig queue(std::optional<std::string> window, std::string zone = "UTC",
                  std::vector<std::string> days = {}) {
  return {.window = std::move(window), .days = std::move(days), .time_zone = std::move(zone)};
}

/// The next changes after a date, in UTC: "+03-28T21:00" opens, and "-03-29T04:00" closes.
std::vector<std::string> changes(const QueueConfig& config, std::string_view from, int count = 2) {
  const OpeningHours hours = must(OpeningHours::of(config));
  std::vector<std::string> all;
  for (TimePoint time = must(parse_time(from)); std::ssize(all) < count;) {
    time = hours.next_change(time).value();
    EXPECT_NE(hours.is_open(time - 1ms), hours.is_open(time));
    all.push_back((hours.is_open(time) ? "+" : "-") + format_time(time).substr(5, 11));
  }
  return all;
}

TEST(OpeningHours, AWindowMayCrossMidnightInItsZone) {
  EXPECT_THAT(changes(queue("22:00-06:00", "Asia/Taipei"), "2026-06-01"),
              ElementsAre("+06-01T14:00", "-06-01T22:00"));
  EXPECT_THAT(changes(queue("9:30 - 24:00"), "2026-06-01"),
              ElementsAre("+06-01T09:30", "-06-02T00:00"));
}

TEST(OpeningHours, DaysAreThoseOnWhichItOpens) {
  EXPECT_THAT(changes(queue("22:00-06:00", "UTC", {"mon-fri"}), "2026-06-05T12:00Z", 3),
              ElementsAre("+06-05T22:00", "-06-06T06:00", "+06-08T22:00"));
}

TEST(OpeningHours, DaysAloneAreWholeAndMerge) {
  EXPECT_THAT(changes(queue({}, "UTC", {"Saturday", "SUN"}), "2026-06-01"),
              ElementsAre("+06-06T00:00", "-06-08T00:00"));
  EXPECT_THAT(changes(queue({}, "UTC", {"fri-tues"}), "2026-06-01"),
              ElementsAre("-06-03T00:00", "+06-05T00:00"));
}

TEST(OpeningHours, WhatLeavesNoTimeOutNeverChanges) {
  for (const QueueConfig& config :
       {QueueConfig{}, queue("00:00-24:00", "Europe/Berlin"), queue({}, "UTC", {"mon-sun"})}) {
    const OpeningHours hours = must(OpeningHours::of(config));
    EXPECT_TRUE(hours.is_open(TimePoint()));
    EXPECT_FALSE(hours.next_change(TimePoint()));
  }
}

TEST(OpeningHours, ANightIsShorterInSpringAndLongerInAutumn) {
  const QueueConfig nights = queue("22:00-06:00", "Europe/Berlin");
  EXPECT_THAT(changes(nights, "2026-03-28T12:00Z"), ElementsAre("+03-28T21:00", "-03-29T04:00"));
  EXPECT_THAT(changes(nights, "2026-10-24T12:00Z"), ElementsAre("+10-24T20:00", "-10-25T05:00"));
  EXPECT_THAT(changes(nights, "2060-03-27T12:00Z"), ElementsAre("+03-27T21:00", "-03-28T04:00"));
}

TEST(OpeningHours, ASkippedTimeIsTheMomentOfTheChange) {
  EXPECT_THAT(changes(queue("02:30-05:00", "Europe/Berlin"), "2026-03-28T12:00Z"),
              ElementsAre("+03-29T01:00", "-03-29T03:00"));
  EXPECT_THAT(changes(queue("22:00-02:30", "Europe/Berlin"), "2026-03-28T12:00Z"),
              ElementsAre("+03-28T21:00", "-03-29T01:00"));
}

TEST(OpeningHours, AWindowInAGapDoesNotOpen) {
  EXPECT_THAT(changes(queue("02:10-02:50", "Europe/Berlin", {"sun"}), "2026-03-22T12:00Z"),
              ElementsAre("+04-05T00:10", "-04-05T00:50"));
}

TEST(OpeningHours, ARepeatedTimeCountsOnce) {
  EXPECT_THAT(changes(queue("02:10-02:50", "Europe/Berlin"), "2026-10-24T12:00Z", 3),
              ElementsAre("+10-25T00:10", "-10-25T00:50", "+10-26T01:10"));
}

TEST(OpeningHours, AClockMayShiftByHalfAnHour) {
  EXPECT_THAT(changes(queue("02:15-06:00", "Australia/Lord_Howe"), "2026-10-03"),
              ElementsAre("+10-03T15:30", "-10-03T19:00"));
  EXPECT_THAT(changes(queue("22:00-06:00", "Australia/Lord_Howe"), "2026-04-04"),
              ElementsAre("+04-04T11:00", "-04-04T19:30"));
}

TEST(OpeningHours, NothingChangesBeforeTheNextChange) {
  std::mt19937 random(7);
  const auto clock = [&] { return formatted("{}:{}0", random() % 24, random() % 6); };
  for (const char* zone :
       {"America/Santiago", "Africa/Casablanca", "Pacific/Apia", "Europe/Dublin"}) {
    const auto hours = OpeningHours::of(queue(clock() + "-" + clock(), zone, {"thu-sun"}));
    ASSERT_EQ(error_of(hours), "no error");
    for (TimePoint time = must(parse_time("2011-01-01")); time < must(parse_time("2013-01-01"));) {
      const TimePoint next = hours->next_change(time).value();
      const TimePoint between = time + Duration(random()) % (next - time);
      ASSERT_EQ(hours->next_change(between), next) << zone << format_time(between);
      ASSERT_EQ(hours->is_open(between), hours->is_open(time)) << zone << format_time(between);
      ASSERT_NE(hours->is_open(next), hours->is_open(time)) << zone << format_time(next);
      time = next;
    }
  }
}

TEST(OpeningHours, NonsenseIsRefusedWithItsKey) {
  for (const char* window :
       {"", "22-06", "22:00", "22:00-", "25:00-06:00", "22:60-06:00", "24:00-06:00", "22:00-24:01",
        "06:00-06:00", "1:00-2:00-3:00", "+1:00-06:00", "22:0-06:00"}) {
    EXPECT_THAT(error_of(OpeningHours::of(queue(window))), StartsWith("window: ")) << window;
  }
  for (const char* day : {"", "mo", "mon-", "mon-tue-wed", "mon,tue", "mondays", "1"}) {
    EXPECT_THAT(error_of(OpeningHours::of(queue({}, "UTC", {"mon", day}))),
                StartsWith("days[1]: "));
  }
}

TEST(OpeningHours, AZoneIsANameAndNeverAPath) {
  for (const char* zone : {"", "Mars/Olympus", "Asia", "/usr/share/zoneinfo/UTC", "Asia/../UTC",
                           "file:UTC", "libc:localtime", "localtime"}) {
    EXPECT_THAT(error_of(OpeningHours::of(queue("1:00-2:00", zone))), StartsWith("timeZone: "));
  }
}

}  // namespace
}  // namespace drover
